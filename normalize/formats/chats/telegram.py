"""Telegram Desktop's result.json, of one chat or of a whole account."""

import numpy as np
import pyarrow.compute as pc

from deroman.models.arrays.columns import as_mask, concatenate
from deroman.normalize.formats.chats import telegram_html
from deroman.normalize.formats.chats.escaping import json_escaping
from deroman.normalize.formats.chats.json_index import JsonIndex
from deroman.normalize.formats.chats.messages import Details, Kind, Messages, Spans, only_sent
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.spans import Offsets

_WORDS = (
    "plain",
    "bold",
    "italic",
    "underline",
    "strikethrough",
    "spoiler",
    "blockquote",
    "text_link",
)
# Like a message's text, each is a string, or a list of strings and entities.
_LINES = ("poll.question", "poll.answers.*.text", "todo_list.title", "todo_list.answers.*.text")
_FIELDS = (
    *("id", "type", "date", "date_unixtime", "from", "from_id"),
    *(f"{text}.*.{key}" for text in ("text", "text_entities", *_LINES) for key in ("type", "text")),
)


def read(file: InputFile, data: bytes) -> Messages:
    if file.head.lstrip().startswith("<"):
        return telegram_html.read(file, data)
    paths = ["name", "id", *(f"messages.*.{field}" for field in _FIELDS)]
    index = JsonIndex(file, data, json_escaping(data), paths, ["chats.list.*", "left_chats.list.*"])
    entries = index.starts("messages.*")
    if len(entries) and not len(index.starts("messages.*.type")):
        raise file.unknown("its messages are not laid out as Telegram's")
    text = _rich_text(index, "messages.*.text", entries)
    copies = _echoes(data, text, _entities(index, "messages.*.text_entities.*", entries))
    spans = Spans.merged([text, copies])
    parts = [spans.where(spans.end > spans.start)]
    for path in (f"messages.*.{line}" for line in _LINES):
        starts = index.starts(path)
        breaks = Spans.of(np.searchsorted(entries, starts) - 1, starts, starts, Kind.LINE)
        parts += [breaks, _rich_text(index, path, entries)]
    names, ids = (index.column(f"messages.*.{key}", entries) for key in ("from", "from_id"))

    def details() -> Details:
        chats = index.starts("")
        chat_of = np.searchsorted(chats, entries) - 1
        dates = (index.column(f"messages.*.{key}", entries) for key in ("date_unixtime", "date"))
        return {
            "id": index.column("messages.*.id", entries),
            "author": names,
            "author_id": ids,
            "created_at": pc.coalesce(*dates),
            "chat": index.column("name", chats).take(chat_of),
            "chat_id": concatenate("telegram:", index.column("id", chats)).take(chat_of),
        }

    found = Messages(data, Spans.merged(parts), pc.coalesce(ids, names), details, index.escaping)
    return only_sent(found, index.is_one_of("messages.*.type", entries, ["message"]))


def _rich_text(index: JsonIndex, path: str, entries: Offsets) -> Spans:
    strings = [index.strings(each, entries) for each in (path, f"{path}.*")]
    return Spans.merged([*strings, _entities(index, f"{path}.*", entries)])


def _entities(index: JsonIndex, path: str, entries: Offsets) -> Spans:
    entities = index.starts(path)
    texts = index.strings(f"{path}.text", entities)
    words = index.is_one_of(f"{path}.type", entities, _WORDS)[texts.message]
    kinds = np.where(words, Kind.TYPED, Kind.PROTECTED).astype(np.int8)
    return Spans.of(np.searchsorted(entries, texts.start) - 1, texts.start, texts.end, kinds)


def _echoes(data: bytes, text: Spans, entities: Spans) -> Spans:
    """`text_entities` repeats `text`. A copy that does not is converted in its own right."""
    text, entities = (s.where((s.kind == Kind.TYPED) & (s.end > s.start)) for s in (text, entities))
    size = max(text.message.max(initial=0), entities.message.max(initial=0)) + 1
    paired = np.bincount(text.message, minlength=size) == np.bincount(
        entities.message, minlength=size
    )
    originals, copies = text.where(paired[text.message]), entities.where(paired[entities.message])
    same = as_mask(pc.equal(originals.raw(data), copies.raw(data)))
    echoes = np.flatnonzero(paired[entities.message])[same]
    kinds, starts = np.full(len(entities.start), Kind.HIDDEN, np.int8), entities.start.copy()
    kinds[echoes], starts[echoes] = Kind.ECHO, originals.start[same]
    return entities._replace(kind=kinds, original=starts)
