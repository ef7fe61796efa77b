"""Who wrote each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import matches
from deroman.normalize.formats.spans import present
from deroman.normalize.formats.tables.cells import null_if_empty, value_texts
from deroman.normalize.formats.tables.columns import folded
from deroman.normalize.formats.tables.roles import Roles
from deroman.normalize.formats.tables.rows import Rows

_PROFILE_IDS = ("id", "id_str", "value")
_PROFILE_HANDLES = ("username", "screen_name", "acct", "handle")
_PROFILE_NAMES = ("id", "id_str", "username", "screen_name", "name")
# Reddit puts these in place of many people's names.
_NOBODY = ["[deleted]", "[removed]"]


class Authors(NamedTuple):
    """For each row; null where the input does not say."""

    name: pa.Array
    id: pa.Array
    handle: pa.Array

    @property
    def keys(self) -> pa.Array:
        """Two people may share a name, and one may change it, so an id is preferred."""
        return pc.coalesce(self.id, self.name)


def read_authors(rows: Rows, roles: Roles) -> Authors:
    ids = handles = nothing = pa.nulls(len(rows), pa.string())
    if not roles.author:
        return Authors(nothing, nothing, nothing)
    names = rows.strings(roles.author)
    if present(names, "{"):  # a whole profile, whose counters change from post to post
        profiles = rows.values(roles.author)
        ids, handles = (_first_of(profiles, keys) for keys in (_PROFILE_IDS, _PROFILE_HANDLES))
        names = pc.coalesce(_first_of(profiles, _PROFILE_NAMES), handles, ids, names)
    for column in roles.author_ids:
        found = rows.strings(column)
        if present(found, "{"):
            found = _first_of(rows.values(column), _PROFILE_IDS)
        # Only on YouTube is a channel a person.
        pattern = r"^UC[\w-]{22}$" if folded(column).startswith("channel") else r"[^\s0]"
        ids = pc.coalesce(ids, pc.if_else(matches(found, pattern), found, None))
    if roles.handle:
        handles = pc.coalesce(handles, rows.strings(roles.handle))
    columns = (pc.if_else(pc.is_in(c, pa.array(_NOBODY)), None, c) for c in (names, ids, handles))
    return Authors(*map(null_if_empty, columns))


def _first_of(profiles: list[Any], keys: Sequence[str]) -> pa.Array:
    return value_texts(
        [
            next(filter(None, map(who.get, keys)), None) if isinstance(who, dict) else None
            for who in profiles
        ]
    )
