"""Tables of romanized texts with their right conversions."""

from pathlib import Path
from typing import NamedTuple

from deroman.models.arrays.files import read_lines
from deroman.models.errors import DeromanError
from deroman.normalize.converter import Converter
from deroman.normalize.evaluation.metrics import Score, score
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.options import Options

_NAMES = {
    "text": ("text", "typed", "romanized", "latin", "message"),
    "reference": ("reference", "native", "target", "gold"),
    "author": ("author", "user", "from", "sender"),
}


class References(NamedTuple):
    texts: list[str]
    references: list[str]
    authors: list[str] | None


def read_references(path: Path) -> References:
    table = read_columns(path)
    present = {name.strip().lower(): name for name in table.column_names}
    found = {}
    for role, names in _NAMES.items():
        if name := next((present[name] for name in names if name in present), None):
            found[role] = [cell or "" for cell in table[name].to_pylist()]
        elif role != "author":
            raise DeromanError(f"{path}: no column {role!r} among {table.column_names}")
    return References(found["text"], found["reference"], found.get("author"))


def evaluate_file(path: Path, options: Options, output: Path | None = None) -> Score:
    """Rows whose reference is still empty are converted with the rest, but not scored."""
    texts, references, authors = read_references(path)
    outputs = (
        read_lines(output) if output else Converter.of(options).convert(texts, authors=authors)
    )
    if len(outputs) != len(references):
        raise DeromanError(f"{output} has {len(outputs)} lines, but {path} {len(references)} rows")
    rows = [row for row, reference in enumerate(references) if reference.strip()]
    return score((outputs[row] or "" for row in rows), (references[row] for row in rows))
