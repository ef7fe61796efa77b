"""What a store has to publish, and which packs made it."""

from collections.abc import Iterable
from contextlib import suppress

from deroman.flows.store import Store
from deroman.flows.store.manifest import Manifest, Part
from deroman.models.errors import DeromanError
from deroman.models.pack import Pack, load_pack
from deroman.normalize.adaptation.corpus import open_language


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


def packs_at_hand(manifest: Manifest) -> list[Pack]:
    """The packs behind the store's options as they are now, which may be newer than its posts."""
    packs: dict[str, Pack] = {}
    for options in manifest.options:
        with suppress(DeromanError):  # a user's pack may be gone
            packs |= {name: load_pack(name) for name in open_language(options.lang)[0]}
    return list(packs.values())
