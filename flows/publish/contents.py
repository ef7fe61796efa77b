"""What a store has to publish, and which packs made it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy.names import names_table
from deroman.flows.store import Store
from deroman.flows.store.blocklist import AUTHOR_COLUMNS
from deroman.flows.store.layout import NORMALIZED
from deroman.flows.store.manifest import Manifest, Part
from deroman.models.arrays.columns import Mask, as_mask
from deroman.models.errors import DeromanError
from deroman.models.pack import Pack, load_pack
from deroman.normalize.adaptation.corpus import open_language
from deroman.normalize.options import Options


def converted_parts(store: Store, manifest: Manifest) -> list[Part]:
    parts = [part for part in manifest.parts if part.converted_rows]
    if not parts:
        raise DeromanError(f"the store {store.url} has no converted posts; `deroman run` adds them")
    return parts


def check_sources(manifest: Manifest, names: Iterable[str]) -> None:
    known = sorted({known.source for known in manifest.inputs})
    for name in names:
        if name not in known:
            shown = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
            raise DeromanError(f"the store has no source {name!r}; it has {shown}")


def options_at_hand(manifest: Manifest) -> dict[str, Options]:
    """For each language, options that name its pack, which may be newer than the stored posts."""
    found: dict[str, Options] = {}
    for options in manifest.options:
        with suppress(DeromanError):  # a user's pack may be gone
            names = open_language(options.lang)[0]
            found |= {load_pack(name).lang: replace(options, lang=name) for name in names}
    return found


def packs_at_hand(manifest: Manifest) -> dict[str, Pack]:
    return {lang: load_pack(options.lang) for lang, options in options_at_hand(manifest).items()}


def stored_languages(parts: Iterable[Part]) -> set[str]:
    return {version.rpartition("-")[0] for part in parts for version in part.packs}


def with_columns(posts: pa.Table, **columns: pa.Array) -> pa.Table:
    for name, column in columns.items():
        posts = posts.set_column(posts.schema.get_field_index(name), name, column)
    return posts


def is_from(posts: pa.Table, sources: Iterable[str]) -> Mask:
    return as_mask(pc.is_in(posts["source"], pa.array(list(sources), pa.string())))


def is_hidden(posts: pa.Table, named: Iterable[str]) -> Mask:
    """Chats were not written for the public, so they are shown only if the user names them."""
    return as_mask(posts["from_chat"]) & ~is_from(posts, named)


def read_people(store: Store, parts: Iterable[Part]) -> tuple[pa.Table, set[str]]:
    """The `names_table` of all authors, and the sources that hold chat messages."""
    columns = ["source", "from_chat", *AUTHOR_COLUMNS]
    people = pa.concat_tables(
        store.read_table(f"{NORMALIZED}/{part.name}", columns).group_by(columns).aggregate([])
        for part in parts
    )
    return names_table(people), set(people["source"].filter(people["from_chat"]).to_pylist())
