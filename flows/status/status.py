"""A store's state for an operator. It is read without the lock, also while a run is at work."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from deroman.crawler.status import SourceStatus
from deroman.crawler.status import read_status as read_crawl_status
from deroman.flows.crawling.state import CrawlState, crawled_labels
from deroman.flows.status.records import RunRecord, SourceRecord, read_runs, read_sources
from deroman.flows.status.timetable import read_timetable
from deroman.flows.store import Store
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.layout import RAW, SET_ASIDE
from deroman.flows.store.manifest import Manifest
from deroman.models.errors import DeromanError
from deroman.models.manifest import Manifest as PackManifest
from deroman.models.registry import bundled

SHOWN_RUNS = 10


class SourceState(SourceRecord):
    name: str
    posts: int
    crawl: SourceStatus | None


class PackState(BaseModel):
    version: str
    posts: int
    installed: str | None
    """The version of its language's pack on this machine."""


class ScheduleState(BaseModel):
    cron: str
    timezone: str
    next_run: datetime
    overdue: bool


class Status(BaseModel):
    store: str
    problems: list[str]
    """What a monitor should alert on."""
    runs: list[RunRecord]
    schedule: ScheduleState | None
    posts: int
    unconverted: int
    in_inbox: int
    set_aside: int
    sources: list[SourceState]
    packs: list[PackState]


def read_status(store: Store) -> Status:
    manifest, runs = store.manifest(), read_runs(store, SHOWN_RUNS)
    schedule = _schedule(store, runs)
    problems = []
    last = next((run for run in runs if run.state != "running"), None)
    if last and last.state == "failed":
        problems.append(f"the last run failed: {last.problem}")
    if schedule and schedule.overdue:
        problems.append(f"the run due at {schedule.next_run:%Y-%m-%d %H:%M} UTC has not started")
    stored = sum(part.rows for part in manifest.parts)
    converted = sum(part.converted_rows for part in manifest.parts)
    return Status(
        store=store.url,
        problems=problems,
        runs=runs,
        schedule=schedule,
        posts=converted,
        unconverted=stored if manifest.rebuilding else stored - converted,
        in_inbox=_rows_in(store, (name for files in store.inbox().values() for name in files)),
        set_aside=_rows_in(store, store.sizes(SET_ASIDE)),
        sources=_sources(store, manifest),
        packs=_packs(manifest),
    )


def _schedule(store: Store, runs: list[RunRecord]) -> ScheduleState | None:
    if not (timetable := read_timetable(store)):
        return None
    due, overdue = timetable.next_run(runs[0].started_at if runs else None)
    zone = timetable.timezone.key
    return ScheduleState(cron=timetable.cron, timezone=zone, next_run=due, overdue=overdue)


def _rows_in(store: Store, names: Iterable[str]) -> int:
    def rows(name: str) -> int:
        with suppress(DamagedFile), store.open_parquet(name) as file:  # a run may have taken it
            return int(file.metadata.num_rows)
        return 0

    with ThreadPoolExecutor(16) as pool:
        return sum(pool.map(rows, names))


def _sources(store: Store, manifest: Manifest) -> list[SourceState]:
    posts: Counter[str] = Counter()
    for part in manifest.parts:
        posts.update(part.sources or _counted(store, f"{RAW}/{part.name}"))
    records, crawled = read_sources(store), crawled_labels(store)
    for name in {*crawled, *posts.keys() - {record.source for record in records.values()}}:
        records.setdefault(name, SourceRecord(source=name))
    return [
        SourceState(
            **dict(record),
            name=name,
            posts=posts[record.source],
            crawl=_crawl_status(store, record.source, name) if name in crawled else None,
        )
        for name, record in sorted(records.items())
    ]


def _counted(store: Store, name: str) -> dict[str, int]:
    """A store of format 1 has no such counts until it is next written to."""
    values, counts = store.read_table(name, ["source"])["source"].value_counts().flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))


def _crawl_status(store: Store, source: str, label: str) -> SourceStatus | None:
    with suppress(ValidationError):  # the next crawl fails, and names the damage
        return read_crawl_status(CrawlState(store, source, label).read)
    return None


def _packs(manifest: Manifest) -> list[PackState]:
    installed = {lang: pack.version for lang, pack in bundled().items()}
    versions = set(installed.values())
    for options in manifest.options:
        with suppress(DeromanError):  # it is no pack's folder, or not on this machine
            own = PackManifest.load(Path(options.lang))
            installed.setdefault(own.lang, own.version)
            versions.add(own.version)
    posts = sum((Counter(part.packs) for part in manifest.parts), Counter[str]())
    return [
        PackState(
            version=version,
            posts=count,
            installed=version if version in versions else installed.get(version.rpartition("-")[0]),
        )
        for version, count in sorted(posts.items())
    ]
