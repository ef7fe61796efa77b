"""When a store's scheduled runs are due, which shows even while nothing is there to start them."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import BaseModel

from deroman.flows.status.records import now, read_json
from deroman.flows.store import Store
from deroman.flows.store.layout import MANIFEST, RUNS

TIMETABLE = f"{RUNS}/schedule.json"
GRACE = timedelta(minutes=5)


class Timetable(BaseModel):
    cron: str
    timezone: ZoneInfo
    since: datetime

    def next_run(self, last_start: datetime | None) -> tuple[datetime, bool]:
        """When it is due, and whether it is overdue: five minutes late, or a whole turn."""
        after = max(self.since, last_start or self.since)
        times = (
            time.astimezone(UTC) for time in CronSim(self.cron, after.astimezone(self.timezone))
        )
        due = next(times)
        return due, now() > min(due + GRACE, next(times))


def read_timetable(store: Store) -> Timetable | None:
    return read_json(store, TIMETABLE, Timetable)


def expect_runs(store: Store, cron: str, timezone: ZoneInfo) -> None:
    """A restart changes nothing, or a schedule that keeps crashing would never be overdue."""
    if not store.exists(MANIFEST):
        with store.lock():
            pass  # which makes the store
    known = read_timetable(store)
    if not known or (known.cron, known.timezone.key) != (cron, timezone.key):
        timetable = Timetable(cron=cron, timezone=timezone, since=now())
        store.write_bytes(TIMETABLE, timetable.model_dump_json().encode())
