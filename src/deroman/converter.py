"""The converter as users get it: one that can also start from what a store has learned."""

from os import PathLike, fspath
from pathlib import Path
from typing import Self

from deroman.models.errors import DeromanError
from deroman.normalize import converter


class Converter(converter.Converter):
    __doc__ = converter.Converter.__doc__

    @classmethod
    def load(cls, path: str | PathLike[str], *, source: str | None = None) -> Self:
        """From a file that `save` wrote, or from a store's folder or URL, or one `source` of it."""
        if "://" in fspath(path) or Path(path).is_dir():
            from deroman.flows.store import Store
            from deroman.flows.store.learned import learned_in

            return cls.of(*learned_in(Store(path), source))
        if source is not None:
            raise DeromanError(f"{path} is not a store, so it has no sources")
        return super().load(path)
