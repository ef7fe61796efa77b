"""Any log whose messages are headed by a time and a name: WhatsApp, QIP, a pasted chat."""

import re

import numpy as np
import pyarrow.compute as pc

from deroman.models.arrays.columns import matches
from deroman.normalize.formats.chats import whatsapp
from deroman.normalize.formats.chats.entries import (
    Entries,
    match_lengths,
    split_entries,
    strings,
    with_days,
)
from deroman.normalize.formats.chats.escaping import LINES
from deroman.normalize.formats.chats.headers import Layout, guess_layout
from deroman.normalize.formats.chats.messages import Details, Messages, Spans
from deroman.normalize.formats.chats.time_patterns import MARKS
from deroman.normalize.formats.input_file import InputFile

_MAX_NAME_LENGTH = 100
_NOTICE = r" (?:changed|created|pinned) (?:the|this|a|group) |end-to-end encrypted"
_AROUND_NAME = rf"[{MARKS}]|[:：][ \t\xa0]?$| [|–—-] $|\t$|^<|> ?$| \(pinned\)$"
_UNSPACED_NAME = r"^(?:[^\s:]+ ){0,2}[^\s:]*(?:[^\s:0-9]:[^/]|[0-9]:[^0-9])"
# In a copy from Telegram: [In reply to Vera], [ Photo ].
_LABELS = r"\A(?:\[[^\]\r\na-z][^\]\r\n]*\](?:\r?\n|\Z))+"


def read(file: InputFile, data: bytes) -> Messages:
    guess = guess_layout(file.first_lines())
    if guess is None:
        raise file.unknown("no line has a time and a name, as those of a chat log do")
    messages = read_log(file, data, guess.layout)
    if guess.lines_above:
        messages.note = f"{file.name}: the lines above the first header are not read as a message."
    return messages


def read_log(file: InputFile, data: bytes, layout: Layout) -> Messages:
    file.check_utf8(data)
    entries = split_entries(data, layout)
    preamble = data[: entries.time[0]] if len(entries.time) else b""
    if layout.is_whatsapps:
        entries = _with_unspaced_names(data, entries)
    coded = strings(data, entries.name, entries.name_end).dictionary_encode()
    names = pc.replace_substring_regex(coded.dictionary, _AROUND_NAME, "")
    names = names if layout.is_whatsapps else pc.utf8_trim_whitespace(names)
    are_names = [layout.name_first or _is_a_name(name) for name in names.to_pylist()]
    sent = np.array(are_names, bool)[coded.indices.to_numpy()]
    if layout.own_line:
        texts = Spans.of(np.arange(sent.sum()), entries.text[sent], entries.text_end[sent])
        texts = texts.carved(data, _LABELS, r"^\[")
    else:
        sent, texts = whatsapp.written_by_people(data, entries, sent)
    senders, entries = names.take(coded.indices).filter(sent), entries.where(sent)

    def details() -> Details:
        times = strings(data, entries.time, entries.time_end)
        if not layout.is_whatsapps:
            times = pc.utf8_trim(times, " \t[]():,|-–—•·»")
            times = with_days(file, preamble, entries.time, times)
        return {"author": senders, "created_at": times}

    return Messages(data, texts, senders, details, LINES)


def _is_a_name(sender: str) -> bool:
    """A notice can have `: ` too: after a sentence, or inside a group's quoted title."""
    open_quote = sum(map(sender.count, '"“”„')) % 2 or sender.count("«") != sender.count("»")
    return 0 < len(sender) <= _MAX_NAME_LENGTH and not open_quote and not re.search(_NOTICE, sender)


def _with_unspaced_names(data: bytes, entries: Entries) -> Entries:
    """`Gleb:da` is Gleb's if he has other messages, or if it could be no one else's."""
    names = strings(data, entries.name, entries.name_end)
    rows = np.flatnonzero(matches(names, "^$|:.*:"))
    lines = strings(data, entries.name[rows], entries.text_end[rows])
    lengths = match_lengths(lines, "^[^:\n]+:")
    found = strings(data, entries.name[rows], entries.name[rows] + lengths)
    known = pc.is_in(found, pc.ascii_rtrim_whitespace(names.unique())).to_numpy(False)
    nameless = (entries.name_end == entries.name)[rows] & matches(lines, _UNSPACED_NAME)
    ends = entries.name_end.copy()
    ends[rows] = np.where(
        (known & (lengths > 0)) | nameless, entries.name[rows] + lengths, ends[rows]
    )
    return entries._replace(name_end=ends, text=ends)
