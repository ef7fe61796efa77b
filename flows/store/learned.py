"""What a store's runs have learned, in the form that a converter keeps it."""

from collections import defaultdict
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.runtime.packs import model_name
from deroman.flows.store import Store, layout
from deroman.flows.store.blocklist import AUTHOR_COLUMNS
from deroman.flows.store.forgetting import check_source
from deroman.flows.store.manifest import Manifest
from deroman.normalize.adaptation.counts import HABITS, add
from deroman.normalize.adaptation.memory import ANONYMOUS, Memory
from deroman.normalize.options import Options


def learned_in(store: Store, source: str | None) -> tuple[Options, Memory]:
    """Authors of one name or id in several sources become one, unless a `source` is chosen."""
    manifest = store.manifest()
    check_source(store, manifest, source)
    inputs = [known for known in manifest.inputs if source in (None, known.source)]
    used = list(dict.fromkeys(manifest.options[known.options] for known in inputs)) or [Options()]
    models = sorted({model_name(options) for options in used})
    habits = [HABITS.empty_table()]
    for name in sorted(store.sizes(layout.HABITS)):
        habits.append(_of_source(store.read_table(name), source).select(HABITS.names))
    if len(sources := {known.source for known in inputs}) == 1:
        writer = f"{sources.pop()}{ANONYMOUS}"
        for rows in _tables(store, layout.SOURCE_HABITS, models):
            rows = rows.filter(pc.equal(rows["author"], writer))
            habits.append(rows.set_column(0, "author", pa.repeat(ANONYMOUS, len(rows))))
    memory = Memory().adding(pa.concat_tables(habits), add(_tables(store, layout.COUNTS, models)))
    options = Options(
        ",".join(dict.fromkeys(options.lang for options in used)),
        any(options.adapt for options in used),
        tuple(dict(pair for options in used for pair in options.words).items()),
        all(options.arabic_punctuation for options in used),
    )
    return options, replace(memory, aliases=_aliases(store, manifest, source))


def _tables(store: Store, folder: str, models: list[str]) -> list[pa.Table]:
    names = (f"{folder}/{model}.parquet" for model in models)
    return [store.read_table(name) for name in names if store.exists(name)]


def _of_source(rows: pa.Table, source: str | None) -> pa.Table:
    return rows if source is None else rows.filter(pc.equal(rows["source"], source))


def _aliases(store: Store, manifest: Manifest, source: str | None) -> dict[str, str]:
    """The author of each name and handle that only one of them has."""
    bearers: dict[str, set[str]] = defaultdict(set)
    for part in manifest.parts:
        rows = store.read_table(f"{layout.RAW}/{part.name}", ["source", *AUTHOR_COLUMNS])
        people = _of_source(rows, source).group_by(list(AUTHOR_COLUMNS)).aggregate([])
        for person in people.to_pylist():
            for name in filter(None, (person["author_name"], person["handle"])):
                bearers[name].add(person["author"])
    return {name: ids.pop() for name, ids in bearers.items() if len(ids) == 1 and all(ids)}
