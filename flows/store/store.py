"""A store as a whole: its lock, its manifest, and changes that happen wholly or not at all."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from urllib.parse import unquote
from uuid import uuid4

import pyarrow as pa
from pydantic import ValidationError

from deroman.flows.store import format1, layout
from deroman.flows.store.files import DamagedFile, Files
from deroman.flows.store.locking import FolderLock, Lease
from deroman.flows.store.manifest import Manifest
from deroman.models.errors import DeromanError

_WATCHED = (*layout.PART_FOLDERS, layout.COUNTS)
_NEXT_MANIFEST = f"{layout.WORK}/{layout.MANIFEST}"
_NEXT_COPY = f"{layout.WORK}/{layout.MANIFEST_COPY}"
_MOVES_AT_ONCE = 16


class Store(Files):
    def __init__(self, url: str | os.PathLike[str]) -> None:
        super().__init__(url)
        self._lock: FolderLock | Lease | None = None

    @contextmanager
    def lock(self, recover: bool = False) -> Iterator[None]:
        """Be the only writer, of a new store if there is none. Nests on the same object.

        A store in an older format is migrated. With `recover`, a lost manifest is made again.
        """
        if self._lock:
            yield
            return
        self._check_place(recover)
        self._lock = FolderLock(self) if self.is_local else Lease(self)
        try:
            self._finish_commit()
            if not self.exists(layout.MANIFEST) and not self.has_contents():
                self.save(Manifest())
            if recover:
                from deroman.flows.store.repair import recover_manifest  # it needs this module

                recover_manifest(self)
            self.make_folder(layout.NORMALIZED)
            self.delete_folder(layout.TEMPORARY)
            if self.manifest().format < layout.FORMAT:
                from deroman.flows.store.migration import migrate

                migrate(self)
            yield
        finally:
            lock, self._lock = self._lock, None
            lock.release()

    def has_contents(self) -> bool:
        """Whether a store was here, whatever has become of its manifest."""
        return self.exists(layout.MANIFEST_COPY) or any(
            name.startswith(f"{layout.RAW}/shard-") for name in self.sizes(layout.RAW)
        )

    def _check_place(self, recover: bool) -> None:
        try:
            has_contents = self.has_contents()
            if has_contents or self.exists(layout.MANIFEST):
                with suppress(DamagedFile) if recover and has_contents else nullcontext():
                    self.manifest()
                return
            taken = [folder for folder in layout.EMPTIED_FOLDERS if self.sizes(folder)]
            # A run that was killed while it wrote the first manifest leaves just this.
            if taken and not (taken == [layout.TEMPORARY] and self.exists(layout.LOCK)):
                raise DeromanError(
                    f"{self.url} is not a store: it has no {layout.MANIFEST}, and a new store "
                    f"would overwrite its folder {taken[0]}/; choose another place"
                )
        except DeromanError:
            raise
        except Exception as error:  # each file system has its own, as for missing credentials
            raise DeromanError(f"cannot open the store {self.url}: {error}") from error

    def manifest(self, name: str = layout.MANIFEST) -> Manifest:
        """Read the manifest, which also checks that this is a store in a known format."""
        advice = "`deroman run --rebuild` makes it again"
        try:
            content = json.loads(self.read_bytes(name))
            if content["format"] > layout.FORMAT:
                raise DeromanError(
                    f"the store {self.url} has format {content['format']}, and this version of "
                    f"deroman reads formats up to {layout.FORMAT}"
                )
            return Manifest.model_validate(content)
        except (FileNotFoundError, NotADirectoryError):
            if self.has_contents():
                raise DamagedFile(self.url, name, f"it is missing; {advice}") from None
            raise DeromanError(
                f"there is no store at {self.url}; `deroman run` makes one"
            ) from None
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise DamagedFile(self.url, name, f"it is not a manifest; {advice}") from error

    def save(self, manifest: Manifest) -> None:
        content = manifest.model_dump_json(indent=1).encode()
        for name in (layout.MANIFEST, layout.MANIFEST_COPY):
            self.write_bytes(name, content)

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """Posts have today's columns also in a store that has not been migrated."""
        with self.open_parquet(name) as file:
            if not format1.needs_upgrade(name, file.schema_arrow, columns):
                return file.read(columns, use_threads=False)
            posts = format1.upgraded(file.read(use_threads=False))
        return posts if columns is None else posts.select(columns)

    def damaged(self, manifest: Manifest) -> list[DamagedFile]:
        """The files that are missing or have another length than they were written with."""
        found = {name: size for folder in _WATCHED for name, size in self.sizes(folder).items()}
        return [
            DamagedFile(
                self.url, name, "its size has changed" if name in found else "it is missing"
            )
            for name, size in manifest.sizes.items()
            if found.get(name) != size
        ]

    def commit(
        self, manifest: Manifest, staged: Mapping[str, str], deleted: Iterable[str] = ()
    ) -> None:
        """Move files in from `work/` (final name -> staged name), delete others, empty `work/`.

        Once the journal is written the change has happened: whoever locks next completes it.
        """
        assert self._lock, "only the lock's holder may change the store"
        deleted = list(deleted)
        sizes = self.sizes(layout.WORK)
        for name, source in staged.items():
            if source not in sizes:
                raise DamagedFile(self.url, source, "it is missing")
            if name.partition("/")[0] in _WATCHED:
                manifest.sizes[name] = sizes[source]
        for name in deleted:
            manifest.sizes.pop(name, None)
        content = manifest.model_dump_json(indent=1).encode()
        for name in (_NEXT_MANIFEST, _NEXT_COPY):
            self.write_bytes(name, content)
        self._lock.confirm()
        journal = {"staged": {**staged, layout.MANIFEST_COPY: _NEXT_COPY}, "deleted": deleted}
        self.write_bytes(layout.JOURNAL, json.dumps(journal).encode())
        self._finish_commit()

    def _finish_commit(self) -> None:
        if not self.exists(layout.JOURNAL):
            return
        journal = json.loads(self.read_bytes(layout.JOURNAL))
        waiting = self.sizes(layout.WORK)
        moves = [(old, new) for new, old in journal["staged"].items() if old in waiting]
        with ThreadPoolExecutor(_MOVES_AT_ONCE) as pool:
            list(pool.map(lambda move: self.move(*move), moves))
            list(pool.map(self.delete, journal["deleted"]))
        if _NEXT_MANIFEST in waiting:
            self.move(_NEXT_MANIFEST, layout.MANIFEST)
        self.delete_folder(layout.WORK)
        self.delete(layout.JOURNAL)

    def add_to_inbox(self, source: str, posts: pa.Table) -> None:
        """Leave posts, in the readers' schema, for the next run. Hold the lock meanwhile."""
        name = f"{time.time_ns():020}-{uuid4().hex[:8]}.parquet"
        self.write_table(f"{layout.inbox_folder(source)}/{name}", posts)

    def inbox(self) -> dict[str, dict[str, int]]:
        """Each source's waiting files, with their sizes."""
        waiting: dict[str, dict[str, int]] = {}
        for name, size in self.sizes(layout.INBOX).items():
            if name.endswith(".parquet") and name.count("/") == 2:
                waiting.setdefault(unquote(name.split("/")[1]), {})[name] = size
        return waiting
