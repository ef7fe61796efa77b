"""The leading apostrophe that keeps a spreadsheet from running a CSV or TSV cell."""

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import Mask, concatenate, matches
from deroman.normalize.formats.tables.cells import as_strings, is_number

# A cell that already looks guarded is guarded again, so that taking one apostrophe off is exact.
_LEAD = r"""^'*[\s"]*"""
_SIGNED = _LEAD + r"[=+\-@＝＋－＠]"
_NUMBER = _LEAD + r"[+-]\d+([.,]\d+)?([eE][+-]?\d+)?$"
_MENTION = _LEAD + r"@[\pL\pN_.]+([\s,:!?]|$)"
# A function call, or a link to another program (DDE).
_ACTIVE = _LEAD + r"@[\pL\pN_.]+\s*\(|[=+\-*/&^,:<>]\s*[\pL_][\pL\pN_.]*\(|\|(?s:.*)!"


def _could_run(cells: pa.Array) -> Mask:
    risky = matches(cells, _SIGNED)
    if risky.any():
        signed = cells.filter(risky)
        plain = matches(signed, _NUMBER) | (matches(signed, _MENTION) & ~matches(signed, _ACTIVE))
        risky[risky] = ~plain
    return risky


def guard(column: pa.Array) -> pa.Array:
    """A column as strings, none of which runs as a formula."""
    cells = as_strings(column)
    if is_number(column.type) or not (risky := _could_run(cells)).any():
        return cells
    return pc.if_else(risky, concatenate("'", cells), cells)


def unguard(cells: pa.Array) -> pa.Array:
    marked = pc.starts_with(cells, "'")
    if not pc.any(marked).as_py():
        return cells
    return pc.if_else(pc.and_(marked, _could_run(cells)), pc.utf8_slice_codeunits(cells, 1), cells)
