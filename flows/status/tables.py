"""A status as tables of plain text, for the terminal and for the report."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from deroman.crawler.status import SourceStatus
from deroman.flows.status.records import RunRecord
from deroman.flows.status.status import SourceState, Status

SHOWN_LISTINGS = 3


class Table(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def overview(status: Status) -> list[str]:
    lines = [
        f"Posts: {status.posts:,} converted, {status.unconverted:,} waiting to be, "
        f"{status.in_inbox:,} in the inbox. Records set aside: {status.set_aside:,}."
    ]
    if schedule := status.schedule:
        due = (
            f"{'overdue since' if schedule.overdue else 'next run'} {_time(schedule.next_run)} UTC"
        )
        lines.append(f'Schedule: "{schedule.cron}" ({schedule.timezone}), {due}.')
    return lines


def tables(status: Status) -> list[Table]:
    """Those that have rows."""
    runs = Table(
        "Last runs",
        ("Started (UTC)", "Command", "Took", "Crawled", "New posts", "Result"),
        [_run_row(run) for run in status.runs],
    )
    sources = Table(
        "Sources",
        ("Source", "Posts", "Last success (UTC)", "Requests today", "Error"),
        [
            (s.name, f"{s.posts:,}", _time(s.last_success), _budget(s.crawl), _errors(s))
            for s in status.sources
        ],
    )
    packs = Table(
        "Packs",
        ("Pack", "Posts", "Installed"),
        [
            (p.version, f"{p.posts:,}", "yes" if p.installed == p.version else p.installed or "no")
            for p in status.packs
        ],
    )
    return [table for table in (runs, sources, packs) if table.rows]


def _run_row(run: RunRecord) -> tuple[str, ...]:
    took = f"{(run.ended_at - run.started_at).total_seconds():,.0f} s" if run.ended_at else ""
    counts = (f"{run.counts[n]:,}" if n in run.counts else "" for n in ("crawled", "written"))
    result = f"{run.state}: {run.problem}" if run.problem else run.state
    return _time(run.started_at), run.command, took, *counts, result


def _errors(source: SourceState) -> str:
    error = source.error or ""
    failing = (
        [f"{name}: {why}" for name, why in source.crawl.failing.items()] if source.crawl else []
    )
    others = [listing for listing in failing if listing not in error]
    if len(others) > SHOWN_LISTINGS:
        others[SHOWN_LISTINGS:] = [f"{len(others) - SHOWN_LISTINGS:,} more"]
    unread = f"partly unread: {'; '.join(others)}" if others else ""
    return "; ".join(filter(None, [error, unread]))


def _budget(crawl: SourceStatus | None) -> str:
    if not crawl:
        return ""
    limit = f" of {crawl.requests_per_day:,}" if crawl.requests_per_day else ""
    pause = f", paused until {_time(crawl.paused_until)}" if crawl.paused_until else ""
    return f"{crawl.requests_today:,}{limit}{pause}"


def _time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""


def as_text(status: Status) -> str:
    blocks = [[status.store, *overview(status)], *map(_aligned, tables(status))]
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _aligned(table: Table) -> Iterator[str]:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def printable(line: str) -> str:
    """Names and errors come from files and servers, and must not steer the terminal."""
    return "".join(sign if sign.isprintable() else " " for sign in line)
