"""What an export kept, and what it removed."""

from collections import Counter
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import pyarrow as pa

from deroman.flows.publish.dataset.choices import SPLITS, UNNAMED_CHAT
from deroman.flows.publish.dataset.finishing import Count
from deroman.flows.publish.dataset.preparing import PUBLISHED


@dataclass
class Outcome:
    removed: Counter[str] = field(default_factory=Counter)
    """By reason, in the order of the filters."""
    counts: list[Count] = field(default_factory=list)
    schema: pa.Schema = PUBLISHED
    sources: dict[str, str] = field(default_factory=dict)
    """The name under which each is published."""
    notes: list[str] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return sum(count.posts for count in self.counts)

    @property
    def stored(self) -> int:
        return self.kept + self.removed.total()

    @property
    def splits(self) -> dict[str, int]:
        """The sizes of those that are not empty."""
        sizes = self.by("split")
        return {split: sizes[split] for split in SPLITS if sizes[split]}

    def by(self, *columns: str) -> Counter[Any]:
        """Posts by a column's value, or by a tuple of several."""
        totals: Counter[Any] = Counter()
        for count in self.counts:
            totals[attrgetter(*columns)(count)] += count.posts
        return totals

    def losses(self) -> str:
        if not self.removed.total():
            return "None was removed."
        counted = "; ".join(f"{reason}: {n:,}" for reason, n in self.removed.items() if n)
        advice = " --include-chat SOURCE names a chat." if self.removed[UNNAMED_CHAT] else ""
        return f"Removed ({counted}).{advice}"

    def __str__(self) -> str:
        return "\n".join(
            [f"Kept {self.kept:,} of {self.stored:,} posts.", self.losses(), *self.notes]
        )
