"""Hides what is made of letters but is no word: links, mentions, code, emoticons and the like."""

import re

import numpy as np

from deroman.models.arrays.jit import index, kernel
from deroman.models.arrays.ragged import Array, ranges
from deroman.normalize.text.accents import composed
from deroman.normalize.text.links import NAMED, find_links

HIDDEN = 1
POST_END = 0xFF
"""Follows each post in a batch. UTF-8 never holds it."""

_UNITS = (
    "am|pm|h|mn|min|sec|ms|[kcmn]?m|[km]?g|m?l|[kmgt]b|[kmg]bps|[kmg]?hz|k?wh?|mah|v|px|fps|dpi|rpm|"
    "k|p|x|s|st|nd|rd|th|e|er|eme"
)
_BB_CODES = "b|i|u|s|url|img|quote|code|color|size|font|spoiler|list|center|left|right|video|\\*"

# These may hold spaces. Each starts with a literal, which makes searching a whole batch fast.
_SPANS = [
    re.compile(pattern)
    for pattern in (
        rb"\x1b\[[\d;]{0,40}+[A-Za-z]",  # a terminal's colours
        rb"\xc2\xb5[A-Za-z]{1,3}\b",  # micro-units
        rb"```[^\xff]*?```",
        rb"`(?<![A-Za-z`]`)[^`\n\xff]{1,1000}+`",
        rb"<[A-Za-z][A-Za-z\d]{0,10}+ (?:/|[A-Za-z-]{1,30}+=[^<>\n\xff]{0,2000}+)>",
        rb"\[(?i:/[a-z]{1,10}+|(?:%b)(?:[= ][^\[\]\n\xff]{1,300}+)?)\]" % _BB_CODES.encode(),
        # A template's field, but not the ж of }I{ before that of another.
        rb"\{(?<![}|]\{)(?:\{ ?[\w.]{1,60}+ ?\}|[A-Za-z_][\w.]{1,60}+)\}(?![Il|]\{)",
    )
]
_NAMED = [re.compile(pattern.encode()) for pattern in NAMED]
_OPENS_MARKUP = bytes(byte in b"\x1b\xb5`<[{@*" for byte in range(256))
_ADDRESS = re.compile(rb"(?:https?://|www\.)[^\s\xff]+|@[\w-]{1,60}+\.[a-z]{2,}\b")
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
      | (?:\d\d++|[01]|\d(?=pm|kg|gb|mb|min|[km]hz|x\b))(?i:{_UNITS})\d*+\b
      | \d{{1,2}}[hH]\d\d\b | \d++[xX]\d++\b | x\d++\b | 0x[\dA-Fa-f]++\b
    )
    | [:;=]['-]?(?:D++|[Pp]++)(?![\w'])
    | <a?:[^\s<>]{{0,100}}+>                                            # Discord's emoji
    | </?[A-Za-z][A-Za-z\d]{{0,9}}/?>
    | <3++(?![a-z]) | &(?:[a-z]{{2,8}}|\#x?\w{{1,6}}); | (?<!/)\\[nrt] | \\o/
    | %[sd]\b | %\(\w{{1,40}}\)[sd] | (?<!\w)%[A-Za-z_]{{3,40}}%(?!\w)
    | (?<!\w)\$(?:[_{{]|[A-Z]{{2}})\w*+
    """.encode(),
    re.VERBOSE,
)

# Only chunks with one of these, before something other than a space, can hold such a pattern.
_TRIGGERS = np.zeros(256, np.uint8)
_TRIGGERS[list(b"@#:;=/\\_<&$%.([{")] = 1


def hide_protected(data: Array, signs: str = "") -> Array:
    """A batch's bytes with `HIDDEN` in place of each protected one, and only plain spaces."""
    if not signs:
        return composed(_hidden(data))
    # Outside addresses, a writer's signs are letters: they make no identifier, tag or markup.
    is_sign = np.isin(data, list(signs.encode("ascii", "ignore")))
    for address in _ADDRESS.finditer(data.tobytes()):
        is_sign[slice(*address.span())] = False
    visible = _hidden(np.where(is_sign, np.uint8(ord("a")), data))
    return composed(np.where(is_sign & (visible != HIDDEN), data, visible))


def _hidden(data: Array) -> Array:
    whole = data.tobytes().replace("\u00a0".encode(), b"  ").replace("\u202f".encode(), b"   ")
    data = np.frombuffer(bytearray(whole), np.uint8)
    suspects = np.empty(len(data) + 1, np.uint8)
    chunks = np.empty((2, len(data) // 2 + 1), np.int64)
    size, count = _gather_suspects(data, _TRIGGERS, suspects, chunks[0], chunks[1])
    gathered = suspects[:size].tobytes()
    inner = [match.span() for match in _IN_CHUNKS.finditer(gathered)] + _links(gathered)
    outer = _markup(whole)
    if not inner and not outer:
        return data
    spans = np.array(inner + outer, np.int64)
    chunk = chunks[0, :count].searchsorted(spans[: len(inner), :1], "right") - 1
    spans[: len(inner)] += chunks[1, chunk]
    data[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = HIDDEN
    return data


def _markup(whole: bytes) -> list[tuple[int, int]]:
    """The spans that may hold spaces. Only the posts in which one can begin are searched."""
    openers = np.frombuffer(whole.translate(_OPENS_MARKUP), bool).nonzero()[0]
    if not len(openers):
        return []
    data = np.frombuffer(whole, np.uint8)
    edges = np.append(0, (data == POST_END).nonzero()[0] + 1)
    post = np.bincount(edges.searchsorted(openers, "right") - 1).nonzero()[0]
    places = ranges(edges[post], edges[post + 1] - edges[post])
    posts = data[places].tobytes()
    lines = posts.replace(bytes([POST_END]), b"\n")
    found = [match.span() for pattern in _SPANS for match in pattern.finditer(posts)]
    found += [match.span() for pattern in _NAMED for match in pattern.finditer(lines)]
    return [(places[start], places[start] + end - start) for start, end in found]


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
            before = data[index(at - 1)]
            if triggers[before] and not (before == 46 and byte == 46):
                suspect = True
                dotted |= before == 46
            elif at == start + 1 and ((before == 68 and byte == 58) or before | 32 == 120):
                suspect |= byte == 58 or byte | 32 == 100 or byte == 80 or 48 <= byte <= 57
            elif byte == 45 and before in (66, 88, 120):  # the nose of B-) or x-D
                suspect = True
            elif 48 <= before <= 57:
                suspect |= byte <= 57 or before <= 49 or (byte | 32) in (103, 107, 109, 112, 120)
    return size, count
