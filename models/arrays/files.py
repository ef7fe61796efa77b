"""Files: a pack's arrays, in Arrow, which loads fast and can hold no code; and lines of text."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.errors import DeromanError

CODEC = "zstd"
LEVEL = 15


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, which may be compressed."""
    try:
        text = pa.input_stream(path).read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DeromanError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from error
    return re.split(r"\r\n?|\n", text.removesuffix("\n").removesuffix("\r"))


def save_arrays(path: Path, **arrays: Any) -> None:
    """Write flat NumPy arrays and `Ragged` strings of any lengths, as the cells of one row."""
    columns = {}
    for name, array in arrays.items():
        values = array.to_arrow() if isinstance(array, Ragged) else pa.array(array)
        columns[name] = pa.LargeListArray.from_arrays([0, len(values)], values)
    row = pa.record_batch(columns)
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec(CODEC, LEVEL))
    with pa.ipc.new_file(str(path), row.schema, options=options) as writer:
        writer.write(row)


def load_arrays(path: Path, *names: str) -> list[Any]:
    try:
        row = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
        if missing := [name for name in names if name not in row.schema.names]:
            raise DeromanError(f"{path}: this part of a pack lacks the array {missing[0]!r}")
        return [_unpack(row[name].values) for name in names]
    except (OSError, ValueError, AttributeError, pa.ArrowException) as error:
        raise DeromanError(f"{path}: this part of a pack is missing or damaged") from error


def _unpack(values: pa.Array) -> Array | Ragged:
    if values.type == pa.large_string():
        return Ragged.from_arrow(values)
    return np.from_dlpack(values).copy()
