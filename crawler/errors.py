"""The ways in which a request can come to nothing."""

from deroman.models.errors import DeromanError


class SourceFailed(DeromanError):
    """No request can succeed in this run, as with a bad token. The message is the cause."""


class RequestFailed(Exception):
    """One page cannot be read. Its stretch stays unread, the rest goes on, and the run fails."""


class TryAgain(RequestFailed):
    """A failure that may pass, so the request is retried first."""


class CursorRefused(RequestFailed):
    """A failure that may be due to an expired page token or link."""


class Unavailable(RequestFailed):
    """A page is closed to us, or proves nothing. That is noted, and does not fail the run."""


class LostPlace(CursorRefused, Unavailable):
    """The page at a cursor is empty. The search may be down, or have nothing there any more."""


class BudgetSpent(Exception):
    """Our own limit on requests is reached, which is success."""
