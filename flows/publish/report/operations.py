"""What `deroman status` shows, without the names of people and files that are in it."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

import pyarrow as pa

from deroman.flows.publish.privacy.masking import Masker
from deroman.flows.status.status import Status
from deroman.flows.status.tables import Table, overview, tables

FILE = "<file>"
_PATH = r"(?<!\w)(?:[A-Za-z]:)?[/\\][^\s:;/\\]+[/\\][^\s:;]*"
_OWN_WORDS = ("Posts", "Crawled", "New posts", "Requests today", "Pack", "Installed")
"""Columns that hold nothing of a user's, but whose long numbers would be masked."""
_MAX_CELL = 500


class Operations(NamedTuple):
    problems: list[str]
    overview: list[str]
    tables: list[Table]


def operations(status: Status, sources: Mapping[str, str], masker: Masker) -> Operations:
    """`sources` has the name under which each is shown."""
    # A file that could not be read may be a chat, named after someone whom the store does not know.
    failed = {name for run in status.runs for name in run.failed}
    files = {spelling for name in failed for spelling in (name, PurePath(name).name)}
    files |= {source.name for source in status.sources if not source.posts and not source.crawl}
    shown = dict.fromkeys([status.store, *files], FILE)
    shown |= {s.name: s.name for s in status.sources if s.crawl} | dict(sources)
    names = "|".join(map(re.escape, sorted(filter(None, shown), key=len, reverse=True)))
    private = re.compile(rf"(?<!\w)({names})(?!\w)|{_PATH}")

    def cleared(texts: list[str]) -> list[str]:
        named = [private.sub(lambda found: shown.get(found[1], FILE), text) for text in texts]
        masked = masker.texts(pa.array(named, pa.string())).to_pylist()
        return [
            shown[text] if text in sources else new[:_MAX_CELL]
            for text, new in zip(texts, masked, strict=True)
        ]

    found = []
    for table in tables(status):
        columns = [
            column if title in _OWN_WORDS else cleared(list(column))
            for title, column in zip(table.header, zip(*table.rows, strict=True), strict=True)
        ]
        found.append(table._replace(rows=list(zip(*columns, strict=True))))
    return Operations(cleared(status.problems), overview(status), found)
