"""The kinds of value that Python callers have, as Arrow strings and back.

They are strings, lists, Arrow arrays, and the series of pandas and Polars. Neither library is
imported here: whoever has a series has done so.
"""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import pyarrow as pa

from deroman.models.arrays.ragged import Ragged, presence
from deroman.models.errors import DeromanError
from deroman.normalize.engine import Strings

_SURROGATE = re.compile("[\ud800-\udfff\ufffd]")
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())


class Texts(NamedTuple):
    strings: Strings
    like: Callable[[pa.ChunkedArray], Any]
    """Makes a value of the caller's kind from a result for each text."""


def texts_of(value: Any) -> Texts:
    if isinstance(value, str):
        strings = Ragged.of([encodable(value)]).to_arrow()
        return Texts(strings, lambda results: restored(results[0].as_py(), value))
    if isinstance(value, Strings):
        return _of_arrow(value)
    if _is_series(value, "polars"):
        strings = _of_arrow(value.to_arrow()).strings
        return Texts(strings, partial(sys.modules["polars"].Series, value.name))
    if _is_series(value, "pandas"):
        return _of_pandas(value)
    if hasattr(type(value), "columns") or hasattr(type(value), "num_columns"):
        raise TypeError("expected texts, not a whole table: pass one column, as in df['text']")
    if hasattr(type(value), "map_partitions"):
        raise TypeError("expected texts, not a Dask series: use series.map_partitions(...)")
    if isinstance(value, bytes | Mapping) or not isinstance(value, Iterable):
        kinds = "a string, a list, a series or an Arrow array"
        raise TypeError(f"expected {kinds}, not {type(value).__name__}")
    return _of_list(list(value))


def authors_of(authors: Any, count: int) -> Strings | None:
    """One name stands for all `count` texts."""
    if authors is None:
        return None
    if _is_series(authors, "polars"):
        authors = authors.to_arrow()
    elif _is_series(authors, "pandas"):
        with suppress(pa.ArrowException, UnicodeEncodeError, OverflowError):  # mixed types
            authors = pa.array(authors)
    if isinstance(authors, str) or not isinstance(authors, Iterable):
        name = Ragged.of([author_name(authors)]).to_arrow()
        return name if count == 1 else pa.repeat(name[0], count)
    if isinstance(authors, Strings) and (
        authors.type in _STRINGS or pa.types.is_integer(authors.type)
    ):
        names = authors
    else:
        listed = authors.to_pylist() if isinstance(authors, Strings) else authors
        names = Ragged.of(map(author_name, listed)).to_arrow()
    if len(names) != count:
        raise DeromanError(f"there are {count} texts but {len(names)} authors")
    return names


def author_name(author: Any) -> str:
    """Empty for none. pandas makes floats of the ids in a column that lacks one."""
    if isinstance(author, str):
        return encodable(author)
    if _is_missing(author):
        return ""
    return str(int(author) if isinstance(author, float) and author.is_integer() else author)


def encodable(text: str) -> str:
    """Lone surrogates have no UTF-8, so a replacement character stands in for each."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def restored(result: str, original: str) -> str:
    if "\ufffd" not in result:
        return result
    originals = iter(_SURROGATE.findall(original))
    return _SURROGATE.sub(lambda _: next(originals), result)


def _is_series(value: Any, library: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "Series", ()))


def _is_missing(value: Any) -> bool:
    is_pandas_own = value is getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or is_pandas_own or (isinstance(value, Real) and value != value)


def _of_arrow(array: Strings) -> Texts:
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if kind not in _STRINGS:
        if array.null_count < len(array):
            raise TypeError(f"texts must be strings, not {array.type}")
        kind = pa.string()

    def like(results: pa.ChunkedArray) -> Strings:
        results = results.cast(kind)
        return results if isinstance(array, pa.ChunkedArray) else results.combine_chunks()

    return Texts(array if array.type == kind else array.cast(kind), like)


def _of_list(texts: list[Any]) -> Texts:
    if not all(issubclass(kind, str | None) for kind in set(map(type, texts))):
        if wrong := [x for x in texts if not isinstance(x, str) and not _is_missing(x)]:
            raise TypeError(f"texts must be strings or None, not {type(wrong[0]).__name__}")
        texts = [text if isinstance(text, str) else None for text in texts]
    with suppress(UnicodeEncodeError):
        return Texts(pa.array(texts, pa.large_string()), pa.ChunkedArray.to_pylist)

    def like(results: pa.ChunkedArray) -> list[str | None]:
        return [x and restored(x, text) for x, text in zip(results.to_pylist(), texts, strict=True)]

    return Texts(pa.array([text and encodable(text) for text in texts], pa.large_string()), like)


def _of_pandas(series: Any) -> Texts:
    new = partial(sys.modules["pandas"].Series, index=series.index, name=series.name)
    if getattr(series.dtype, "storage", None) == "pyarrow" and series.dtype.type is str:
        texts = _of_arrow(pa.array(series))
        if not pa.types.is_dictionary(getattr(series.dtype, "pyarrow_dtype", pa.string())):
            return Texts(texts.strings, lambda x: new(texts.like(x), dtype=series.dtype))
    texts = _of_list(series.tolist())

    def like(results: pa.ChunkedArray) -> Any:
        values, present = series.to_numpy(object, copy=True), presence(texts.strings)
        values[present] = [x for x in texts.like(results) if x is not None]
        return new(values, dtype="category" if series.dtype == "category" else series.dtype)

    return Texts(texts.strings, like)
