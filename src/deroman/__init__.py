"""Turn romanized Russian and Arabizi back into native script."""

from deroman.api import convert, explain
from deroman.models.errors import DeromanError

__all__ = ["DeromanError", "convert", "explain"]
