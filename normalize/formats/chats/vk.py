"""The message pages of VK's data archive."""

import re

from deroman.normalize.formats.chats.escaping import HTML
from deroman.normalize.formats.chats.messages import Collector, Messages
from deroman.normalize.formats.input_file import InputFile

_CHARSET = re.compile(rb"""charset=["']?(?:windows-|cp)1251""", re.IGNORECASE)
_MESSAGE = re.compile(
    rb"""(?:data-id=["'](?P<id>\d+)["'][^<>]*>\s*)?<div class=["']message__header["']\s*>"""
    rb"(?P<header>(?:[^<]++|<(?!/?div\b))*+)</div>\s*"
    rb"(?:<div>(?P<text>(?:[^<]++|<(?!/?div\b))*+)(?P<end></?div\b)?)?"
)
_HEADER = re.compile(
    r"""\s*(?:<a [^>]*?href=["'](?P<link>[^"']*)[^>]*>(?P<name>.*?)</a>|(?P<owner>[^,]*)),?"""
    r"(?P<time>[^<(]*)",
    re.DOTALL,
)
# Of the tags, only <br> belongs to the text.
_MARKUP = r"</?(?!br\b)[a-zA-Z][^<>]*>"


def _is_legacy(file: InputFile, data: bytes) -> bool:
    """An editor that saves a page as UTF-8 leaves its charset declaration as it was."""
    return (
        not file.bom
        and bool(_CHARSET.search(data))
        and (data.isascii() or "\ufffd" in file.head[:-1] or file.encoding == "cp1251")
    )


def read(file: InputFile, data: bytes) -> Messages:
    legacy = _is_legacy(file, data)
    if legacy and file.encoding == "utf-8":
        try:
            data = data.decode("cp1251").encode()
        except UnicodeDecodeError as error:
            raise file.error_at(
                data, error.start, "not windows-1251 text, as the page says"
            ) from None
    file.check_utf8(data)
    if b"message__header" not in data:
        raise file.unknown("this is not a page of messages from a VK archive")
    collector = Collector()
    for message in _MESSAGE.finditer(data):
        if message["text"] is not None and not message["end"]:
            raise file.error_at(
                data, message.start(), "a message has no end; is the file cut short?"
            )
        header = _HEADER.match(message["header"].decode())
        assert header  # every part of the pattern is optional
        collector.add(
            [message.span("text")] if message["text"] else [],
            HTML.read_one(header["name"] or header["owner"] or "").strip(),
            header["time"],
            author_id=header["link"],
            id=message["id"].decode() if message["id"] else None,
        )
    messages = collector.messages(data, HTML)
    messages.spans = messages.spans.carved(data, _MARKUP, "<[^b]|<b[^r]")
    messages.encoding = "cp1251" if legacy else None
    return messages
