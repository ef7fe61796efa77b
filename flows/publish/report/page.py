"""Gathering the report's parts into one page."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from deroman.flows.crawling.state import query_yields
from deroman.flows.publish import contents
from deroman.flows.publish.privacy import chats
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.publish.report import charts, logs, samples, spelling
from deroman.flows.publish.report.stats import CHATS, CONFIDENCE_BINS, Stats, count_posts
from deroman.flows.publish.report.timeline import timeline
from deroman.flows.store import Store
from deroman.flows.store.layout import COUNTS, NORMALIZED
from deroman.models.pack import Pack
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
    with new_file(output, force=force) as sink:
        pseudonyms = Pseudonyms.of(store)
        members = chats.chat_members(store, (f"{NORMALIZED}/{p.name}" for p in parts), named_chats)
        stats = count_posts(store, parts, named_chats)
        packs = {pack.lang: pack for pack in contents.packs_at_hand(manifest)}

        def shown(source: str) -> str:
            is_hidden = source in stats.hidden
            return CHATS if is_hidden else chats.shown_name(source, members, pseudonyms)

        languages = _languages(store, stats, packs, members, pseudonyms)
        page = _render(
            stats=stats,
            languages=languages,
            fits=logs.fits(store),
            yields=query_yields(store),
            **_totals(store, stats, languages, shown),
        )
        sink.write(page.encode())


def _languages(
    store: Store,
    stats: Stats,
    packs: dict[str, Pack],
    members: chats.Members,
    pseudonyms: Pseudonyms,
) -> list[Language]:
    learned = counts.add(map(store.read_table, store.sizes(COUNTS)))
    languages = []
    for code, posts in stats.languages.items():
        pack = packs.get(code)
        with_habits = stats.enough_of(stats.in_parts[code])
        with_samples = stats.enough_of(stats.shown_in_parts[code])
        languages.append(
            Language(
                code,
                # A pack that extends another keeps its name, so only its code tells it apart.
                pack.name if pack and code in bundled() else code,
                posts,
                spelling.letters(learned, code, pack),
                spelling.differences(spelling.read_habits(store, with_habits, code, pseudonyms)),
                samples.marked(samples.draw(store, with_samples, code, members), pack),
            )
        )
    return languages


def _totals(
    store: Store, stats: Stats, languages: Sequence[Language], shown: Callable[[str], str]
) -> dict[str, Any]:
    names: dict[str | None, str] = {language.code: language.name for language in languages}
    by_language: Counter[tuple[int | None, str]] = Counter()
    for (day, code), posts in stats.by_language.items():
        by_language[day, names.get(code, LEFT_ALONE)] += posts
    by_source: Counter[tuple[int | None, str]] = Counter()
    sources: Counter[str] = Counter()
    labels = {source: shown(source) for source in {source for _, source in stats.by_source}}
    for (day, source), posts in stats.by_source.items():
        by_source[day, labels[source]] += posts
        sources[labels[source]] += posts
    set_aside: Counter[tuple[str, str]] = Counter()
    for (source, reason), records in logs.set_aside(store).items():
        set_aside[shown(source), reason] += records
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
    templates.filters["number"] = "{:,}".format
    return templates.get_template("page.html.jinja").render(
        charts=charts,
        max_rows=MAX_ROWS,
        doubtful=samples.DOUBTFUL,
        version=version("deroman"),
        **values,
    )
