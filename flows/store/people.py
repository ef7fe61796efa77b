"""Finding the people that a name, a handle or an id stands for."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from deroman.flows.runtime.summary import some
from deroman.flows.store import Store, identity
from deroman.flows.store.blocklist import AUTHOR_COLUMNS, folded
from deroman.flows.store.layout import RAW, RAW_SCHEMA, labelled
from deroman.flows.store.manifest import Manifest

MAX_SUGGESTIONS = 5
MIN_LIKENESS = 70

_COLUMNS = ["source", *AUTHOR_COLUMNS]


@dataclass
class Person:
    source: str
    author: str
    names: set[str] = field(default_factory=set)
    """The names and handles that they have had, if `author` is an id."""
    aliases: set[str] = field(default_factory=set)
    """Those of them under which posts were stored without the id."""
    posts: int = 0

    def __str__(self) -> str:
        names = f"{', '.join(sorted(self.names))}; " if self.names else ""
        return f"{self.author} ({names}{some(self.posts, 'post')} in {self.source})"


class Directory:
    """Everyone who has a post in the store or its inbox, or in one source."""

    def __init__(self, store: Store, manifest: Manifest, source: str | None) -> None:
        schema = pa.schema([RAW_SCHEMA.field(name) for name in _COLUMNS])
        tables = [_counted(schema.empty_table())]
        for part in manifest.parts:
            tables.append(_counted(store.read_table(f"{RAW}/{part.name}", _COLUMNS)))
        for waiting, names in store.inbox().items():
            tables += [
                _counted(labelled(store.read_table(n), schema, source=waiting)) for n in names
            ]
        rows = pa.concat_tables(tables)
        rows = rows.filter(rows["author"].is_valid())
        self._rows = rows.filter(pc.equal(rows["source"], source)) if source else rows
        chunks = [chunk for name in AUTHOR_COLUMNS for chunk in self._rows[name].chunks]
        self._names: list[str] = (
            pa.chunked_array(chunks, pa.string()).drop_null().unique().to_pylist()
        )

    def find(self, name: str) -> list[Person]:
        """Those who go by it, in any case or Unicode form."""
        wanted = folded(name)
        found = self._called([known for known in self._names if folded(known) == wanted])
        # A source may have posts from before it gave ids, which bear only the name.
        people = self._called([n for person in found for n in (person.author, *person.names)])
        bearers = Counter((person.source, name) for person in people for name in person.names)
        without_id = {(p.source, p.author): p for p in people if not p.names}
        for person in people:
            for alias in person.names:
                if bearers[person.source, alias] == 1 and (person.source, alias) in without_id:
                    person.aliases.add(alias)
                    person.posts += without_id.pop((person.source, alias)).posts
        keys = {(person.source, person.author) for person in found}
        return [
            person
            for person in people
            if (person.names or (person.source, person.author) in without_id)
            and any((person.source, author) in keys for author in (person.author, *person.aliases))
        ]

    def close_to(self, name: str) -> list[str]:
        found = process.extract(
            name,
            self._names,
            scorer=fuzz.WRatio,
            processor=folded,
            limit=MAX_SUGGESTIONS,
            score_cutoff=MIN_LIKENESS,
        )
        return [known for known, *_ in found]

    def _called(self, names: list[str]) -> list[Person]:
        """Everyone with one of these spellings, and all that is known of them."""
        rows, wanted = self._rows, pa.array(names, pa.string())
        authors = identity.author_keys(rows)
        theirs = [
            authors.filter(pc.is_in(rows[c], wanted).combine_chunks()) for c in AUTHOR_COLUMNS
        ]
        people: dict[tuple[str, str], Person] = {}
        for row in rows.filter(pc.is_in(authors, pa.concat_arrays(theirs))).to_pylist():
            key = row["source"], row["author"]
            person = people.setdefault(key, Person(*key))
            person.names |= {row["author_name"], row["handle"]} - {None}
            person.posts += row["count_all"]
        return [person for _, person in sorted(people.items())]


def _counted(posts: pa.Table) -> pa.Table:
    return posts.group_by(_COLUMNS).aggregate([([], "count_all")])
