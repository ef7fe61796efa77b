"""Gathering the report's parts into one page."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined

from deroman.flows.crawling.state import query_yields
from deroman.flows.publish import contents
from deroman.flows.publish.doubts import DOUBTFUL
from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.publish.privacy.names import Names
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.publish.privacy.sources import SourceNames
from deroman.flows.publish.report import alphabets, charts, logs, samples, spelling
from deroman.flows.publish.report.operations import operations
from deroman.flows.publish.report.stats import CHATS, CONFIDENCE_BINS, Stats, count_posts
from deroman.flows.publish.report.timeline import timeline
from deroman.flows.status.status import read_status
from deroman.flows.store import Store
from deroman.flows.store.layout import COUNTS
from deroman.flows.store.manifest import Manifest
from deroman.flows.store.traces import stored_traces
from deroman.models.arrays.columns import whole
from deroman.models.pack import load_pack
from deroman.models.registry import bundled
from deroman.normalize.adaptation import counts
from deroman.normalize.formats.output import check_output, new_file

LEFT_ALONE = "left alone"
MAX_ROWS = 2000
"""In a table of the page, which keeps its size bounded."""


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    posts: int
    styles: dict[str, list[spelling.Letter]]
    differences: spelling.Differences | None
    writers: list[alphabets.Writer]
    samples: list[samples.Sample]


def report(
    store: Store | str | os.PathLike[str],
    output: Path,
    *,
    named_chats: Sequence[str] = (),
    force: bool = False,
) -> None:
    """Write the page. It takes no lock, so a run may go on meanwhile."""
    store = store if isinstance(store, Store) else Store(store)
    manifest = store.manifest()
    parts = contents.converted_parts(store, manifest)
    contents.check_sources(manifest, named_chats)
    check_output(output, force=force)
    pseudonyms = Pseudonyms.for_reader(store)
    names, chats = contents.read_people(store, parts)
    masker = Masker(Names(names, stored_traces(store)), contents.options_at_hand(manifest))
    stats = count_posts(store, parts, named_chats)
    set_aside = logs.malformed(store, masker) + logs.unwanted(store, manifest)
    yields = query_yields(store)
    sources = {known.source for known in manifest.inputs} | set(yields["source"].to_pylist())
    sources |= {source for source, _ in set_aside}
    shown = SourceNames(masker, pseudonyms, chats).shown(sources)
    shown |= dict.fromkeys([CHATS, *stats.hidden, *_emptied_chats(manifest)], CHATS)
    languages = _languages(store, stats, named_chats, masker, pseudonyms)
    page = _render(
        stats=stats,
        languages=languages,
        operations=operations(read_status(store), shown, masker),
        fits=logs.fits(store),
        yields=contents.with_columns(
            yields,
            query=masker.texts(whole(yields["query"])),
            source=pa.array([shown[name] for name in yields["source"].to_pylist()], pa.string()),
        ),
        **_totals(stats, languages, set_aside, shown),
    )
    with new_file(output, force=force) as sink:
        sink.write(page.encode())


def _emptied_chats(manifest: Manifest) -> set[str]:
    """They have no members left by whose names their own would be masked."""
    # Format 1 did not note which files were chats.
    files = (f for f in manifest.files if f.is_chat or not (f.digest or f.is_inbox))
    sources = {manifest.inputs[file.input].source for file in files}
    return sources.difference(*(part.sources for part in manifest.parts))


def _languages(
    store: Store, stats: Stats, named_chats: Sequence[str], masker: Masker, pseudonyms: Pseudonyms
) -> list[Language]:
    learned = counts.add(map(store.read_table, store.sizes(COUNTS)))
    languages = []
    for code, posts in stats.languages.items():
        options = masker.options.get(code)
        pack = load_pack(options.lang) if options else None
        habits = spelling.read_habits(
            store, stats.enough_of(stats.in_parts[code]), code, pseudonyms
        )
        with_samples = stats.enough_of(stats.shown_in_parts[code])
        languages.append(
            Language(
                code,
                # A pack that extends another keeps its name, so only its code tells it apart.
                pack.name if pack and code in bundled() else code,
                posts,
                spelling.letters(learned, code, pack),
                spelling.differences(habits),
                alphabets.alphabets(habits, pack) if pack else [],
                samples.marked(
                    samples.draw(store, with_samples, code, named_chats, masker), masker.options
                ),
            )
        )
    return languages


def _totals(
    stats: Stats,
    languages: Sequence[Language],
    left_out: Counter[tuple[str, str]],
    shown: Mapping[str, str],
) -> dict[str, Any]:
    names: dict[str | None, str] = {language.code: language.name for language in languages}
    by_language: Counter[tuple[int | None, str]] = Counter()
    for (day, code), posts in stats.by_language.items():
        by_language[day, names.get(code, LEFT_ALONE)] += posts
    by_source: Counter[tuple[int | None, str]] = Counter()
    sources: Counter[str] = Counter()
    for (day, source), posts in stats.by_source.items():
        by_source[day, shown[source]] += posts
        sources[shown[source]] += posts
    set_aside: Counter[tuple[str, str]] = Counter()
    for (source, reason), records in left_out.items():
        set_aside[shown[source], reason] += records
    bins = range(CONFIDENCE_BINS)
    return {
        "timelines": {"language": timeline(by_language), "source": timeline(by_source)},
        "undated": sum(posts for (day, _), posts in by_source.items() if day is None),
        "left_alone": stats.posts - sum(stats.languages.values()),
        "sources": sources,
        "set_aside": set_aside,
        "confidence": {
            language.name: np.array([stats.confidence[language.code, bin] for bin in bins])
            for language in languages
        },
    }


def _render(**values: Any) -> str:
    templates = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "."),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "number": "{:,}".format,
        "percent": lambda share: round(100 * share),
        "compact": lambda n: f"{n:,.0f}" if n < 1e4 else f"{n / 1000:,.0f}k",
    }
    return templates.get_template("page.html.jinja").render(
        charts=charts,
        spellings_a_letter=spelling.SPELLINGS_A_LETTER,
        max_rows=MAX_ROWS,
        doubtful=DOUBTFUL,
        version=version("deroman"),
        **values,
    )
