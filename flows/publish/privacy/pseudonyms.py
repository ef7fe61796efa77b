"""Keyed names for authors. Without the store's key, a guess at a name cannot be checked."""

import secrets
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pyarrow as pa

from deroman.flows.store import Store, identity
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.layout import KEYS
from deroman.models.arrays.ragged import Array

KEY_FILE = f"{KEYS}/pseudonyms"
_KEY_BYTES = 32


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def of(cls, store: Store) -> "Pseudonyms":
        """With the store's key, which the first caller makes."""
        if not store.exists(KEY_FILE):
            store.make_folder(KEYS)
            if store.is_local:
                Path(store.path(KEYS)).chmod(0o700)
            with suppress(FileExistsError):
                key = secrets.token_bytes(_KEY_BYTES)
                store.fs.pipe_file(store.path(KEY_FILE), key, mode="create")
        key = store.read_bytes(KEY_FILE)
        if len(key) != _KEY_BYTES:
            advice = "restore it, or delete it to get new pseudonyms and splits"
            raise DamagedFile(store.url, KEY_FILE, advice)
        return cls(key)

    @classmethod
    def for_reader(cls, store: Store) -> "Pseudonyms":
        """Who may not read the store's key, or make it, gets one for this once."""
        try:
            return cls.of(store)
        except OSError:
            return cls(secrets.token_bytes(_KEY_BYTES))

    def _digest(self, purpose: bytes, value: str) -> bytes:
        return blake2b(value.encode(), digest_size=8, key=self._key, person=purpose).digest()

    def authors(self, posts: pa.Table) -> pa.Array:
        """Null where there is no author."""
        keys = identity.author_keys(posts).dictionary_encode()
        names = [f"user-{self._digest(b'author', k).hex()}" for k in keys.dictionary.to_pylist()]
        return pa.array(names, pa.string()).take(keys.indices)

    def source(self, source: str, is_chat: bool) -> str:
        return f"{'chat' if is_chat else 'source'}-{self._digest(b'chat', source)[:4].hex()}"

    def posts(self, keys: Array) -> list[str]:
        """From the leading bits of posts' keys, which could be recomputed from a guess."""
        return [f"post-{self._digest(b'post', str(key)).hex()}" for key in keys.tolist()]

    def lots(self, strings: pa.Array) -> Array:
        """For each string a number from 0 to 1, which is always the same in this store."""
        encoded = strings.dictionary_encode()
        digests = b"".join(self._digest(b"lot", s) for s in encoded.dictionary.to_pylist())
        lots: Array = (np.frombuffer(digests, "<u8") >> 11)[encoded.indices.to_numpy()] / 2**53
        return lots
