"""What a run did."""

import time
from collections import Counter
from dataclasses import dataclass, field

from deroman.flows.store.layout import NORMALIZED, SET_ASIDE
from deroman.flows.store.manifest import Tally

_NEW_ALPHABETS = "Learned the own alphabet of {}; --rebuild reads their earlier posts with it."


class SourcesFailed(Exception):
    """Marks a flow run as failed. Its caller has the reasons, and the other sources' results."""


@dataclass
class Summary(Tally):
    store: str = ""
    converted: int = 0
    """The posts written, or all of the store's in a rebuild. The next three describe these."""
    authors: int = 0
    words: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    changed: int | None = None
    """In a rebuild, the posts whose `native` is not what it was."""
    examples: list[tuple[str, str]] = field(default_factory=list)
    """Some of them, before and after. `lines` leaves them out, since those get recorded."""
    stored: int = 0
    from_older_packs: int = 0
    new_alphabets: int = 0
    """Writers with earlier posts, who only now turned out to have an alphabet of their own."""
    expired: int = 0
    unchanged_files: int = 0
    resumed_tasks: int = 0
    """Tasks that an interrupted run had finished, and that were not done again."""
    started: float = field(default_factory=time.monotonic)
    seconds: float = 0.0
    stage_seconds: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Why each failed input or source failed. The others were taken in all the same."""

    def lines(self) -> list[str]:
        """The summary as it is shown, without the failures."""
        lines = []
        if self.read:
            lines.append(
                f"Read {self.read:,} = {self.written:,} written + {self.repeated:,} repeated "
                f"+ {self.set_aside:,} set aside."
            )
        if self.converted:
            languages = ", ".join(f"{lang} {n:,}" for lang, n in self.languages.most_common())
            lines += [
                f"Converted {some(self.converted, 'post')} by {some(self.authors, 'author')}: "
                f"{languages}.",
                f"{some(self.words, 'word')} in {self.seconds:.1f} s, "
                f"{self.words / self.seconds:,.0f} words a second.",
            ]
        elif not self.failed:
            lines.append("Nothing new.")
        if self.changed is not None:
            lines.append(f"The rebuild changed {some(self.changed, 'post')}.")
        malformed = self.set_aside - self.unwanted
        counted = [
            (self.unchanged_files, "Skipped {}.", "unchanged file"),
            (self.updated, "Updated {} whose time, author or text now reads otherwise.", "row"),
            (self.superseded, "Removed {} of an earlier reading of the same file.", "row"),
            (self.resumed_tasks, "Kept {} of an interrupted run.", "finished task"),
            (malformed, "{} can be found in {store}/" + SET_ASIDE + ".", "malformed record"),
            (self.unwanted, "Left out {}: forgotten, or too old to keep.", "post"),
            (self.expired, "Removed {} past keep_days.", "post"),
            (self.from_older_packs, "{} came from an older pack; --rebuild renews them.", "post"),
            (self.new_alphabets, _NEW_ALPHABETS, "writer"),
        ]
        lines += [line.format(some(n, noun), store=self.store) for n, line, noun in counted if n]
        total = f"{self.store}/{NORMALIZED} holds {some(self.stored, 'post')}."
        return [*lines, *self.notes, total]

    def __str__(self) -> str:
        lines = self.lines()
        if self.examples:
            lines.append("For example:")
        for before, after in self.examples:
            lines += [f"  - {before}", f"  + {after}"]
        return "\n".join(lines)


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
