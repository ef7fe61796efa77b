"""What went wrong in one source's crawl, by cause."""

from collections import defaultdict
from collections.abc import Callable

from deroman.crawler.errors import BudgetSpent, RequestFailed, Unavailable
from deroman.crawler.job import Outcome
from deroman.models.errors import DeromanError

# Any other exception, a crash included, costs only the page that was being read.
ENDS_THE_CRAWL = (BudgetSpent, DeromanError, OSError)
MAX_CAUSES_SHOWN = 3


class Failures:
    def __init__(self, printable: Callable[[str], str]) -> None:
        self.fatal: str | None = None
        self.in_a_row = 0
        self._printable = printable
        self._failed: dict[str, list[str]] = defaultdict(list)
        self._skipped: dict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._failed)

    def cause(self, error: Exception) -> str:
        foreseen = isinstance(error, (RequestFailed, *ENDS_THE_CRAWL))
        return self._printable(str(error) if foreseen else f"the spider crashed: {error!r}")

    def add(self, name: str, error: Exception, optional: bool = False) -> None:
        unavailable = isinstance(error, Unavailable)
        self.in_a_row = 0 if unavailable else self.in_a_row + 1
        names = (self._skipped if unavailable or optional else self._failed)[self.cause(error)]
        if name not in names:
            names.append(name)

    def report(self, outcome: Outcome) -> None:
        outcome.failure = "; ".join(filter(None, [self.fatal, *_lines(self._failed)])) or None
        outcome.notes += [f"skipped {line}" for line in _lines(self._skipped)]


def _lines(causes: dict[str, list[str]]) -> list[str]:
    lines = [
        f"{first} and {len(others)} more: {cause}" if others else f"{first}: {cause}"
        for cause, (first, *others) in causes.items()
    ]
    if len(lines) > MAX_CAUSES_SHOWN + 1:
        lines[MAX_CAUSES_SHOWN:] = [f"others, for {len(lines) - MAX_CAUSES_SHOWN} more causes"]
    return lines
