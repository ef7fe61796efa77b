"""Turn romanized Russian and Arabizi back into native script."""

from typing import TYPE_CHECKING

from deroman.api import analyze, convert, explain, romanize
from deroman.models.errors import DeromanError

__all__ = ["Converter", "DeromanError", "analyze", "convert", "explain", "romanize"]

if TYPE_CHECKING:
    from deroman.converter import Converter
else:

    def __getattr__(name):
        if name != "Converter":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from deroman.converter import Converter  # which imports the models

        return Converter
