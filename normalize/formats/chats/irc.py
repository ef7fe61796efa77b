"""IRC logs: irssi, WeeChat, ZNC, HexChat, mIRC. A line that is not UTF-8 is left as it is."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import matches
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.entries import split_lines, strings, with_days
from deroman.normalize.formats.chats.irc_headers import IRC, IRC_EVENT
from deroman.normalize.formats.chats.messages import Details, Messages, Spans
from deroman.normalize.formats.input_file import InputFile

_SERVICES = ("nickserv", "chanserv", "memoserv", "hostserv", "*status")
_COLOUR = r"\x03(?:\d\d?(?:,\d\d?)?)?|\x04(?:[0-9a-fA-F]{6}(?:,[0-9a-fA-F]{6})?)?"
# mIRC and HexChat mark their own notices with the star that also marks an action. Those that
# do not start with a nick start with a capital.
_STARS_NOTICES = re.compile(rb"(?m)^(?:\*\*\*\* |Session Start)|\*[ \t]+(?:Now talking|Joins:)")
_EVENT_WORDING = (
    r"^(?:\(\S*\) )?(?:has (?:joined|left|quit|kicked|changed the topic)|is now known as"
    r"|sets (?:mode|ban|channel)|was kicked by|changes topic to"
    r"|(?:gives|removes) (?:channel|voice|ban)"
    r"|is (?:away|back)\b|Quit \()"
)


def read(file: InputFile, data: bytes) -> Messages:
    # The same offsets, with a question mark for each byte that is not UTF-8.
    readable = data.decode(errors="surrogateescape").encode(errors="replace")
    lines = split_lines(readable, IRC)
    heads = spans.cut(data, lines.name, lines.name_end).dictionary_encode()
    found = [re.match(IRC.name, _text(x)) for x in heads.dictionary.to_pylist()]
    kinds = np.array([head.lastgroup if head else "" for head in found], "U8")
    nicks = [head[head.lastgroup or 0] if head else "" for head in found]
    speakers = {
        n.lower() for n, kind in zip(nicks, kinds, strict=True) if kind in ("nick", "prefix")
    }
    are_people = np.array([nick.lower() in speakers.difference(_SERVICES) for nick in nicks], bool)

    index, texts = heads.indices.to_numpy(), strings(readable, lines.text, lines.text_end)
    actions = (kinds == "actor")[index]
    events = actions & matches(texts, _EVENT_WORDING)
    sent = are_people[index] & ~events
    if events.any() or _STARS_NOTICES.search(data):
        actions &= np.array([nick[:1].islower() for nick in nicks], bool)[index]
    sent |= actions & ~events
    sent &= (kinds == "nick")[index] | (lines.time_end > lines.time)
    others = strings(readable, lines.time[~sent], lines.text_end[~sent])
    if data.strip() and not any(nicks) and not matches(others, f"^(?:{IRC_EVENT})").any():
        raise file.unknown("no line is laid out as an IRC client writes them")
    present = pc.extract_regex(others, f"^(?:{IRC_EVENT})").flatten()[0].drop_null().to_pylist()
    lines, authors = lines.where(sent), pa.array(nicks, pa.string()).take(index[sent])

    def details() -> Details:
        times = strings(readable, lines.time, lines.time_end)
        times = pc.replace_substring_regex(times, rf"^(?:{_COLOUR})?\[?|\]$", "")
        return {"author": authors, "created_at": with_days(file, data, lines.time, times)}

    pattern = _COLOUR
    if addressed := _addressed(texts, nicks + present):
        pattern += f"|(?P<protected>^(?i:{'|'.join(map(re.escape, addressed))})[:,])"
    said = Spans.of(np.arange(len(authors)), lines.text, lines.text_end)
    return Messages(data, said.carved(data, pattern, r"[\x03\x04]|^[^\s:,]+[:,]"), authors, details)


def _addressed(texts: pa.Array, nicks: list[str]) -> list[str]:
    """The nicks with which some text starts, as in `vera: privet`."""
    texts = texts.filter(matches(texts, r"^[^\s:,]+[:,]( |$)"))
    words = pc.utf8_lower(pc.replace_substring_regex(texts, "[:,].*", "")).unique()
    return sorted(set(words.to_pylist()) & {nick.lower() for nick in nicks})


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace").replace("\xa0", " ")
