"""The ways in which a request can come to nothing."""

from deroman.models.errors import DeromanError


class SourceFailed(DeromanError):
    """The source cannot go on in this run. The message is the cause."""


class TryAgain(SourceFailed):
    """A failure that may pass. It ends the source once the retries are used up."""


class Unavailable(SourceFailed):
    """One video, thread or author cannot be read; the rest of the source can."""


class BudgetSpent(Exception):
    """Our own limit on requests is reached, which is success."""
