"""Which listing gets the next request."""

from deroman.crawler.checkpoints import RECENCY, Checkpoint, Listing

EXPLORE_EVERY = 4


class QueryScheduler:
    """Mostly the listing that pays best; every fourth turn the one left alone for longest."""

    def __init__(self, names: list[str], checkpoint: Checkpoint) -> None:
        # Ties go to the earliest, so untried words are taken in the order of their rank.
        self._open = {name: checkpoint.listings.get(name) or Listing() for name in names}
        self._checkpoint = checkpoint
        self._untried_yield = 1.0

    def __bool__(self) -> bool:
        return bool(self._open)

    def choose(self) -> tuple[str, Listing]:
        self._checkpoint.searches += 1
        if self._checkpoint.searches % EXPLORE_EVERY == 0:
            return min(self._open.items(), key=lambda entry: entry[1].visited)
        return max(self._open.items(), key=lambda entry: self._promise(entry[1]))

    def _promise(self, listing: Listing) -> tuple[float, float]:
        # Rounded, so that all which pay next to nothing take equal turns.
        expected = listing.expected if listing.requests else self._untried_yield
        return round(expected, 2), -listing.visited

    def tried(self, listing: Listing) -> None:
        """Learn from a listing's first page what other untried ones may be worth."""
        self._untried_yield += RECENCY * (listing.expected - self._untried_yield)

    def close(self, name: str) -> None:
        del self._open[name]
