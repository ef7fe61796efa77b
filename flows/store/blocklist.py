"""The forgotten authors, of whom a store keeps only digests."""

import unicodedata
from collections.abc import Iterable
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store import identity

EVERY_SOURCE = ""
AUTHOR_COLUMNS = ("author", "author_name", "handle")


class Scope(StrEnum):
    """Whom a blocked name keeps out. The value goes into its digest."""

    EXACT = ""
    """Whoever has an id, name or handle of just this spelling."""
    ANYONE = "\0anyone "
    """Whoever has it in any case or Unicode form."""
    AUTHOR = "\0author "
    """Likewise, but not a namesake who has an id of their own."""


def folded(name: str) -> str:
    """Equal for every way to type one name."""
    if not name.isascii():
        visible = (c for c in name if unicodedata.category(c) != "Cf")
        name = unicodedata.normalize("NFKC", "".join(visible))
    return " ".join(name.casefold().split()).lstrip("@~ ") or name


def _digests(sources: pa.Array | pa.Scalar, names: Iterable[str | None], scope: Scope) -> pa.Array:
    spelled = (scope + folded(name) if scope and name else name for name in names)
    return identity.digests(identity.joined(sources, pa.array(spelled, pa.string())))


def entries(source: str, name: str, scope: Scope = Scope.EXACT) -> list[str]:
    """What the manifest keeps in place of the name: its digest, then a mark on the source."""
    return [digest.hex() for digest in _digests(pa.scalar(source), [name, None], scope).to_pylist()]


def is_forgotten(posts: pa.Table, forgotten: list[str]) -> pa.Array:
    """`posts` has `source` and `author`, and may have `author_name` and `handle`."""
    found = pa.repeat(False, len(posts))
    if not forgotten:
        return found
    blocked = pa.array(map(bytes.fromhex, forgotten), pa.binary(16))
    for column in set(AUTHOR_COLUMNS) & set(posts.column_names):
        named = posts.select(["source", column]).filter(posts[column].is_valid())
        distinct = named.group_by(named.column_names).aggregate([])
        names, hit = distinct[column].to_pylist(), pa.repeat(False, len(distinct))
        for scope in set(Scope) - ({Scope.AUTHOR} if column != "author" else set()):
            for sources in (distinct["source"], pa.scalar(EVERY_SOURCE)):
                hit = pc.or_(hit, pc.is_in(_digests(sources, names, scope), blocked))
        if hit.true_count:
            theirs = identity.joined(*distinct.filter(hit).columns)
            found = pc.or_(found, pc.is_in(identity.joined(posts["source"], posts[column]), theirs))
    return found


def has_forgotten_authors(source: str, forgotten: list[str]) -> bool:
    return any(entries(name, "")[1] in forgotten for name in (source, EVERY_SOURCE))
