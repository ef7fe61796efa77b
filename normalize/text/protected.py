"""Hides what is made of letters but is no word: links, mentions, code, emoticons and the like."""

import re

import numpy as np

from deroman.models.arrays.jit import kernel
from deroman.models.arrays.ragged import Array, ranges
from deroman.normalize.text.links import NAMED, find_links

HIDDEN = 1
POST_END = 0xFF
"""Follows each post in a batch. UTF-8 never holds it."""

_UNITS = "am|pm|h|mn|min|sec|ms|[kcm]?m|[km]?g|[kmgt]b|[kmg]?hz|px|fps|k|p|x|s|st|nd|rd|th|e|er|eme"

# These may hold spaces. Each starts with a literal, which makes searching a whole batch fast.
_SPANS = [
    re.compile(pattern)
    for pattern in (
        rb"```[^\xff]*?```",
        rb"`(?<![A-Za-z`]`)[^`\n\xff]{1,1000}+`",
        rb"<(?:a|img|span|div|p|font) [a-z-]+=[^<>\n\xff]{0,2000}+>",
    )
]
_NAMED = [re.compile(pattern.encode()) for pattern in NAMED]
_IN_CHUNKS = re.compile(
    rf"""
    (?<![\w.+-])(?:
        (?:[A-Za-z]:\\|~/|\./)[^\s,;]++                               # path
      | (?<![/\\|)])/[a-z][\w-]++(?:[/.@][\w-]++)*+(?![\\|])          # path or bot command
    )
    | (?<![A-Za-z0-9])(?:
        [A-Za-z0-9]++(?:_++[A-Za-z0-9]++)++                           # identifier
      | [A-Za-z][A-Za-z0-9.]{{0,60}}+\(\)                              # call
      | :[a-z][\w+-]{{1,60}}+:                                         # emoji by name
      | (?:[xX]-?D++|x[dP]d*+|Xd++|D:(?!\S)|[:;=8B]-[DPpOo)]|[:;=]['^]?[SsOoVvXxbdcC]++)(?![\w'])
      | (?:\d*[01]\d*+|\d\d++|\d(?=pm|kg|gb|mb|min|x\b))(?i:{_UNITS})\d*+\b
      | \d{{1,2}}[hH]\d\d\b | \d++[xX]\d++\b | x\d++\b | 0x[\dA-Fa-f]++\b
    )
    | [:;=]['-]?(?:D++|[Pp]++)(?![\w'])
    | <a?:[^\s<>]{{0,100}}+>                                            # Discord's emoji
    | </?[a-z]{{1,10}}/?>
    | <3++(?![a-z]) | &(?:[a-z]{{2,8}}|\#x?\w{{1,6}}); | \\[nrt](?![a-z]) | \\o/ | %[sd]\b
    | \$[A-Za-z_{{]\w*+
    """.encode(),
    re.VERBOSE,
)

# Only chunks with one of these, before something other than a space, can hold such a pattern.
_TRIGGERS = np.zeros(256, np.uint8)
_TRIGGERS[list(b"@#:;=/\\_<&$%.(-[{")] = 1


def hide_protected(data: Array) -> Array:
    """A batch's bytes with `HIDDEN` in place of each protected one, and only plain spaces."""
    whole = data.tobytes().replace("\u00a0".encode(), b"  ").replace("\u202f".encode(), b"   ")
    data = np.frombuffer(bytearray(whole), np.uint8)
    suspects = np.empty(len(data) + 1, np.uint8)
    chunks = np.empty((2, len(data) // 2 + 1), np.int64)
    size, count = _gather_suspects(data, _TRIGGERS, suspects, chunks[0], chunks[1])
    gathered = suspects[:size].tobytes()
    inner = [match.span() for match in _IN_CHUNKS.finditer(gathered)] + _links(gathered)
    outer = [match.span() for pattern in _SPANS for match in pattern.finditer(whole)]
    lines = whole.replace(bytes([POST_END]), b"\n")
    outer += [match.span() for pattern in _NAMED for match in pattern.finditer(lines)]
    if not inner and not outer:
        return data
    spans = np.array(inner + outer, np.int64)
    chunk = chunks[0, :count].searchsorted(spans[: len(inner), :1], "right") - 1
    spans[: len(inner)] += chunks[1, chunk]
    data[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = HIDDEN
    return data


def _links(text: bytes) -> list[tuple[int, int]]:
    """The span of each, in bytes."""
    spans = [link[:2] for link in find_links(text.decode())]
    if text.isascii():
        return spans
    offsets = np.flatnonzero(np.frombuffer(text + b" ", np.uint8) & 0xC0 != 0x80)
    return [(offsets[start], offsets[end]) for start, end in spans]


@kernel
def _gather_suspects(
    data: Array, triggers: Array, suspects: Array, starts: Array, shifts: Array
) -> tuple[int, int]:
    """Copy out the space-separated chunks that deserve the slow look of a regular expression."""
    size = count = start = 0
    suspect = dotted = False
    for at in range(len(data)):
        byte = data[at]
        if byte == 32 and dotted:
            dotted = False  # the next word tells "da.no ya" from a domain, so it comes along
        elif byte <= 32 or byte == POST_END:
            if suspect:
                starts[count], shifts[count] = size, start - size
                for source in range(start, at):
                    suspects[size] = data[source]
                    size += 1
                suspects[size] = 10
                size, count = size + 1, count + 1
            start, suspect, dotted = at + 1, False, False
        elif at > start:
            before = data[at - 1]
            if triggers[before] and not (before == 46 and byte == 46):
                suspect = True
                dotted |= before == 46
            elif at == start + 1 and ((before == 68 and byte == 58) or before | 32 == 120):
                suspect |= byte == 58 or byte | 32 == 100 or byte == 80 or 48 <= byte <= 57
            elif 48 <= before <= 57:
                suspect |= byte <= 57 or before <= 49 or (byte | 32) in (103, 107, 109, 112, 120)
    return size, count
