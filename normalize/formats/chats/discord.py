"""DiscordChatExporter's JSON, CSV and TXT."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from deroman.models.arrays.columns import as_mask, concatenate, matches
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.escaping import CSV, json_escaping
from deroman.normalize.formats.chats.headers import BRACKETS, NAME_LINE, Layout
from deroman.normalize.formats.chats.json_index import JsonIndex
from deroman.normalize.formats.chats.messages import (
    Collector,
    Details,
    Kind,
    Messages,
    Spans,
    only_sent,
    writers_of,
)
from deroman.normalize.formats.chats.text_log import read_log
from deroman.normalize.formats.chats.time_patterns import any_time
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.tables.columns import folded
from deroman.normalize.formats.tables.dialects import find_layout
from deroman.normalize.formats.tables.fields import Fields, scan_blocks

_DETAILS = {
    "id": "id",
    "author": "author.name",
    "author_id": "author.id",
    "handle": "author.nickname",
    "created_at": "timestamp",
}
_TEXTS = ("content", "forwardedMessage.content")
_NAMES = [f"{who}.{name}" for who in ("author", "mentions.*") for name in ("name", "nickname")]
_CSV_DETAILS = {"author": "author", "author_id": "authorid", "created_at": "date"}
# In TXT, what follows a message's own words.
_SECTIONS = (
    r"(?m)(?:\r?\n){0,4}^(?:\{(?:Attachments|Embed|Components|Stickers|Reactions)\}\r?$"
    r"|Originally sent: |={20,}\s+Exported \d)[\s\S]*|(?:\r?\n)?^\{Forwarded Message\}\r?\n"
)
# In CSV and TXT, only their wording tells the exporter's notices from messages.
_NOTICE = (
    r"^(Pinned a message\.|Joined the server\.|Started a thread\.|Left the group\."
    r"|Started a call( that lasted .* minutes)?\.|Added (.* to the group|a recipient)\."
    r"|Removed (.* from the group|a recipient)\.|Changed the channel (name(: .*|\.)|icon\.))$"
)


def read(file: InputFile, data: bytes) -> Messages:
    reader = {"{": _read_json, "=": _read_text}.get(file.head.lstrip()[:1], _read_csv)
    return reader(file, data)


def _read_text(file: InputFile, data: bytes) -> Messages:
    layout = Layout(BRACKETS.replace("@", any_time()), NAME_LINE, own_line=True)
    entries = read_log(file, data, layout)
    if not len(entries.writers) and b"Exported 0 " not in data:
        raise file.unknown("its messages are not headed as DiscordChatExporter's")
    texts = entries.spans.carved(data, _SECTIONS, r"[{=]")
    notices = texts.message[matches(spans.as_text(texts.raw(data)), _NOTICE)]
    names = entries.writers.cast(pa.binary()).unique().to_pylist()
    entries.spans = _keep_mentions(texts, data, names)
    return only_sent(entries, ~np.isin(np.arange(len(entries.writers)), notices))


def _keep_mentions(texts: Spans, data: bytes, names: Iterable[bytes]) -> Spans:
    """A display name may have spaces, so only a known name shows where its mention ends."""
    longest_first = sorted({name.decode() for name in names if name}, key=lambda n: (-len(n), n))
    if not longest_first:
        return texts
    return texts.carved(
        data, f"(?P<protected>@(?:{'|'.join(map(re.escape, longest_first))})(?![a-zA-Z0-9]))", "@"
    )


def _read_json(file: InputFile, data: bytes) -> Messages:
    fields = dict.fromkeys(("type", *_DETAILS.values(), *_TEXTS, *_NAMES))
    paths = ["channel.name", "channel.id", *(f"messages.*.{field}" for field in fields)]
    index = JsonIndex(file, data, json_escaping(data), paths)
    entries = index.starts("messages.*")
    if len(entries) and not len(index.starts("messages.*.content")):
        raise file.unknown("its messages are not laid out as DiscordChatExporter's")
    texts = Spans.merged(
        Spans.of(*index.strings(f"messages.*.{key}", entries)[:3], Kind.LINE) for key in _TEXTS
    )
    names = [index.strings(f"messages.*.{path}", entries).raw(data) for path in _NAMES]
    texts = _keep_mentions(
        texts.where(texts.end > texts.start), data, pa.concat_arrays(names).unique().to_pylist()
    )
    details = {name: index.column(f"messages.*.{key}", entries) for name, key in _DETAILS.items()}
    name, id = (index.column(f"channel.{key}", index.starts("")) for key in ("name", "id"))
    details["chat"] = pa.repeat(name[0], len(entries))
    details["chat_id"] = pa.repeat(concatenate("discord:", id)[0], len(entries))
    # Commands to bots have types of their own, and what they hold is the bot's answer.
    system = as_mask(index.column("messages.*.type", entries).is_valid())
    system &= ~index.is_one_of("messages.*.type", entries, ["Default", "Reply"])
    return only_sent(
        Messages(data, texts, writers_of(details), lambda: details, index.escaping), ~system
    )


def _read_csv(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    layout = find_layout(file, ",")
    header = [folded(name) for name in layout.header]
    if not {"author", "date", "content"} <= set(header):
        raise file.unknown("neither DiscordChatExporter's JSON nor its CSV")
    collector, offset, to_skip = Collector(), 0, layout.first_row
    for fields in scan_blocks(file.blocks(), layout.dialect):
        rows = np.flatnonzero(fields.in_row(fields.filled()))
        rows, to_skip = rows[rows >= to_skip], to_skip - len(fields.widths)
        # The layout of 2018 ends each row with a delimiter.
        if len(uneven := rows[~np.isin(fields.widths[rows] - len(header), (0, 1))]):
            cause = f"{fields.widths[uneven[0]]} cells under a header of {len(header)}"
            raise file.error_at(data, offset + fields.row_starts[uneven[0]], cause)
        collector.extend(*_read_rows(fields, fields.row_fields[rows], header), offset)
        offset += fields.row_starts[-1]
    messages = collector.messages(data, CSV)
    names = messages.details()["author"].cast(pa.binary()).unique().to_pylist()
    messages.spans = _keep_mentions(messages.spans, data, names)
    return messages


def _read_rows(fields: Fields, firsts: spans.Offsets, header: list[str]) -> tuple[Spans, Details]:
    firsts = firsts[~matches(fields.values.take(firsts + header.index("content")), _NOTICE)]
    content = firsts + header.index("content")
    details = {
        name: fields.values.take(firsts + header.index(column))
        for name, column in _CSV_DETAILS.items()
        if column in header
    }
    return Spans.of(np.arange(len(firsts)), fields.starts[content], fields.ends[content]), details
