"""A page of Telegram Desktop's HTML export: messages.html, messages2.html and so on."""

import re

import pyarrow as pa

from deroman.normalize.formats.chats.escaping import HTML
from deroman.normalize.formats.chats.messages import Collector, Messages
from deroman.normalize.formats.input_file import InputFile

_INLINE = rb"(?:[^<]++|<(?!/?div\b|span class=\"details\"))*+"
_CHAT = re.compile(rb'<div class="text bold">([^<]*)')
_MESSAGE = re.compile(rb'<div class="message (default|service)[^"]*"(?: id="message(-?\d+)")?')
_HEADER = re.compile(
    rb'<div class="pull_right date details" title="([^"]*)">[^<]*</div>\s*'
    rb'(?:<div class="from_name">([^<]*))?'
)
# A poll's question and answers, which is also how a to-do list is written, and the text.
_TEXT = re.compile(rb'<div class="(?:(?:text|question bold)">\s*|answer">\s*- )(%b)' % _INLINE)
# Of the tags, only <br> belongs to the text. Code, mentions and addresses are not its words.
_MARKUP = (
    r'<(?:code|pre|a\b(?=[^<>]*(?:onclick=|"mailto:|"tel:|>@|>https?://)))[^<>]*>'
    r"(?P<protected>(?:[^<]|<br>)+)|</?(?!br\b)[a-zA-Z][^<>]*>"
)
_VIA_BOT = re.compile(r" +via @\w+$")


def read(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    if not re.search(rb'class="page_body chat_page"', data):
        raise file.unknown("this is not a page of messages from Telegram")
    if b"</html>" not in data[-200:]:
        raise file.error_at(data, len(data), "</html> is missing; is the file cut short?")
    collector, author, names = Collector(), None, dict[bytes, str | None]()
    starts = list(_MESSAGE.finditer(data))
    for message, end in zip(starts, [*(m.start() for m in starts[1:]), len(data)], strict=False):
        if message[1] == b"service":
            continue
        header = _HEADER.search(data, message.end(), end)
        if not header:
            raise file.error_at(data, message.start(), "a message has no date")
        # A sender is named once for a run of messages.
        if (name := header[2]) is not None:
            author = names[name] if name in names else names.setdefault(name, _author(name))
        texts = [
            (text.start(1), text.start(1) + len(text[1].rstrip()))
            for text in _TEXT.finditer(data, header.end(), end)
        ]
        collector.add(texts, author, header[1].decode(), id=(message[2] or b"").decode() or None)
    messages = collector.messages(data, HTML)
    messages.spans = messages.spans.carved(data, _MARKUP, "<[^b]|<b[^r]")
    if title := _CHAT.search(data):
        chat = HTML.read_one(title[1].decode()).strip()
        details = messages.details() | {"chat": pa.repeat(chat, len(messages.writers))}
        messages.details = lambda: details
    return messages


def _author(name: bytes) -> str | None:
    """Everyone who has left Telegram has the same name."""
    author = _VIA_BOT.sub("", HTML.read_one(name.decode()).strip())
    return None if author == "Deleted Account" else author
