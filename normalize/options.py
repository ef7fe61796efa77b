"""What a user can choose about a conversion."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Plain values, so that they can be stored and sent to a worker."""

    lang: str = "auto"
    adapt: bool = True
    words: tuple[tuple[str, str], ...] = ()
    """The user's own (typed, reading) pairs. An empty reading leaves the word alone."""
    arabic_punctuation: bool = False
    analyze: bool = False
    """Whether tables and stores get the column `words`."""
