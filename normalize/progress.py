"""Messages and progress. Both go through the "deroman" logger, which only `shown` configures."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any, Self

LINE_SECONDS = 10.0

_log = logging.getLogger("deroman")


@contextmanager
def shown() -> Iterator[None]:
    """Show messages and progress on standard error, unless they already go somewhere."""
    with ExitStack() as stack:
        if not _log.handlers:
            handler = logging.StreamHandler()
            stack.callback(_log.removeHandler, handler)
            stack.callback(_log.setLevel, _log.level)
            _log.addHandler(handler)
            _log.setLevel(logging.INFO)
        yield


class Progress:
    """A bar on a terminal, and elsewhere a line of the log every ten seconds.

    Short work shows nothing, unless `announce` asks for the start to be shown.
    """

    def __init__(
        self, name: str, total: int | None, unit: str, done: int = 0, announce: bool = False
    ) -> None:
        self.name, self.total, self.unit, self.done = name, total, unit, done
        self._has_bar = _log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
        self._due = monotonic() + (0 if announce else 1 if self._has_bar else LINE_SECONDS)
        self._bar: Any = None
        self.advance(0)

    def advance(self, count: int = 1) -> None:
        self.done += count
        if self._bar is not None:
            self._bar.update(count)
        elif monotonic() >= self._due and self.done != self.total:
            self._show()

    def _show(self) -> None:
        if self._has_bar:
            from tqdm import tqdm  # which a short command has no time to import

            self._bar = tqdm(
                desc=self.name, total=self.total, initial=self.done, unit=self.unit, leave=False
            )
        else:
            self._due = monotonic() + LINE_SECONDS
            of = f" {self.unit}s" if self.total is None else f"/{self.total:,}"
            _log.info("%s: %s%s", self.name, f"{self.done:,}", of)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
