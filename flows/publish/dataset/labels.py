"""The input's own columns that `--keep` carries into a data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.cleaning import cleaned
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.spans import USER
from deroman.flows.store.blocklist import AUTHOR_COLUMNS
from deroman.models.arrays.columns import as_mask, whole
from deroman.models.errors import DeromanError
from deroman.normalize.formats.tables.cells import value_text

_TYPES = {
    frozenset({"bool"}): pa.bool_(),
    frozenset({"int"}): pa.int64(),
    frozenset({"float"}): pa.float64(),
    frozenset({"int", "float"}): pa.float64(),
}
_MAX_SHOWN = 20


@dataclass
class Labels:
    """What some posts hold. A column's type is known only once all posts are seen."""

    kinds: dict[str, Counter[str]] = field(default_factory=dict)
    """For each kept column, its values by Python type."""
    own_names: Counter[str] = field(default_factory=Counter)
    """For each kept column, the posts in which it is their author's name or id."""
    available: set[str] = field(default_factory=set)

    def read(self, posts: pa.Table, columns: Sequence[str], masker: Masker) -> list[pa.Array]:
        """Each column as masked strings."""
        extras = posts["extra"].to_pylist() if columns else []
        rows = [msgspec.json.decode(extra or "{}") for extra in extras]
        self.available.update(*rows)
        return [self._column(posts, name, [r.get(name) for r in rows], masker) for name in columns]

    def _column(self, posts: pa.Table, name: str, values: list[object], masker: Masker) -> pa.Array:
        kinds = self.kinds.setdefault(name, Counter())
        kinds.update(type(value).__name__ for value in values if value is not None)
        texts = pa.array(map(value_text, values), pa.string(), size=len(values))
        own = [as_mask(pc.equal(texts, posts[column])) for column in AUTHOR_COLUMNS]
        self.own_names[name] += int(np.any(own, axis=0).sum())
        masked = masker.texts(cleaned(texts), whole(posts["lang"]))
        masked = pc.if_else(masker.names.is_member(texts), USER, masked)
        if not masked.equals(texts):
            kinds["masked"] += 1
        return masked

    def add(self, other: "Labels") -> None:
        for name, kinds in other.kinds.items():
            self.kinds.setdefault(name, Counter()).update(kinds)
        self.own_names.update(other.own_names)
        self.available |= other.available

    def type_of(self, name: str) -> pa.DataType:
        """Refuses a column that no post has, or that would undo the pseudonyms."""
        kinds = self.kinds[name]
        if name not in self.available:
            others = ", ".join(sorted(self.available)[:_MAX_SHOWN]) or "no others"
            raise DeromanError(f"--keep: the posts have no column {name!r}; they have {others}")
        if 2 * self.own_names[name] > kinds.total() - kinds["masked"]:
            raise DeromanError(f"--keep: {name!r} identifies the authors, so it is never published")
        return _TYPES.get(frozenset(kinds), pa.string())
