"""Converts the kinds of value that Python callers have: strings, lists and Arrow arrays."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from deroman.models.arrays.ragged import Ragged
from deroman.models.errors import DeromanError
from deroman.normalize.conversion import Conversion
from deroman.normalize.engine import Strings, engine_for
from deroman.normalize.options import Options
from deroman.normalize.stream import GROUP_BYTES, convert_batches

_ROWS_AT_ONCE = 50_000
_SURROGATE = re.compile("[\ud800-\udfff\ufffd]")


def convert_text(text: str, options: Options) -> str:
    """A string is one post."""
    native = Conversion(engine_for(options), Ragged.of([encodable(text)])).written[0]
    return _restored(native.data.tobytes().decode(), text)


def convert_list(
    texts: Sequence[str | None], authors: Iterable[Any] | None, options: Options
) -> list[str | None]:
    if not all(issubclass(kind, str | None) for kind in set(map(type, texts))):
        raise TypeError("texts must be strings or None")
    try:
        return list(convert_array(pa.array(texts, pa.large_string()), authors, options).to_pylist())
    except UnicodeEncodeError:
        natives = convert_list([text and encodable(text) for text in texts], authors, options)
        return [x and _restored(x, text or "") for x, text in zip(natives, texts, strict=True)]


def convert_array(texts: Strings, authors: Iterable[Any] | None, options: Options) -> Strings:
    kind = texts.type.value_type if pa.types.is_dictionary(texts.type) else texts.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise TypeError(f"texts must be strings, not {texts.type}")
    names = authors
    if authors is not None and not isinstance(authors, Strings):
        names = pa.array([_name(author) for author in authors], pa.large_string())
    if isinstance(names, Strings) and len(names) != len(texts):
        raise DeromanError(f"there are {len(texts)} texts but {len(names)} authors")
    if texts.nbytes <= GROUP_BYTES:
        native = engine_for(options).convert(texts, names).posts["native"]
    else:
        starts = range(0, len(texts), _ROWS_AT_ONCE)
        batches = (
            (
                texts.slice(at, _ROWS_AT_ONCE),
                names.slice(at, _ROWS_AT_ONCE) if isinstance(names, Strings) else None,
            )
            for at in starts
        )
        native = pa.concat_tables(convert_batches(batches, options))["native"]
    native = native.cast(pa.string() if kind == pa.null() else kind)
    return native if isinstance(texts, pa.ChunkedArray) else native.combine_chunks()


def encodable(text: str) -> str:
    """Lone surrogates have no UTF-8, so a replacement character stands in for each."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _restored(native: str, original: str) -> str:
    if "\ufffd" not in native:
        return native
    originals = iter(_SURROGATE.findall(original))
    return _SURROGATE.sub(lambda _: next(originals), native)


def _name(author: Any) -> str | None:
    is_missing = author is None or author != author  # NaN is how pandas says so
    return None if is_missing else encodable(str(author))
