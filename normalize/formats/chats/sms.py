"""SMS Backup & Restore's XML, which XML parsers refuse as soon as it holds an emoji."""

import re
from dataclasses import dataclass, field

from deroman.normalize.formats.chats.escaping import XML
from deroman.normalize.formats.chats.messages import Collector, Messages
from deroman.normalize.formats.input_file import InputFile

OWNER = "me"

_ATTRIBUTE = re.compile(rb"""\s+([\w:.-]+)\s*=\s*("[^"]*+"|'[^']*+')""")
_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(sms|mms|part|addr)\b((?:%b)*+)(\s*/?>)?" % _ATTRIBUTE.pattern, re.DOTALL
)
_RECEIVED, _SENDER = "1", "137"


class _Attributes:
    def __init__(self, data: bytes, tag: re.Match[bytes]) -> None:
        self._data = data
        self.spans = {
            found[1].decode(): (found.start(2) + 1, found.end(2) - 1)
            for found in _ATTRIBUTE.finditer(data, *tag.span(2))
        }

    def __getitem__(self, name: str) -> str | None:
        start, end = self.spans.get(name, (0, 0))
        value = XML.read_one(self._data[start:end].decode())
        return None if value in ("", "null") else value


@dataclass
class _Message:
    attributes: _Attributes
    address: str | None
    texts: list[tuple[int, int]] = field(default_factory=list)

    def add_to(self, collector: Collector) -> None:
        said = self.attributes
        if (said["msg_box"] or said["type"] or _RECEIVED) != _RECEIVED:
            collector.add(self.texts, OWNER, said["date"])
            return
        # In a group, the contact name lists everyone.
        named = "~" not in (said["address"] or "") and said["contact_name"] != "(Unknown)"
        name = (said["contact_name"] if named else None) or self.address
        collector.add(self.texts, name, said["date"], author_id=self.address)


def read(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    if not re.search(rb"<smses\b", data):
        raise file.unknown("this is not SMS Backup & Restore's XML, which has <smses>")
    if not re.search(rb"</smses\s*>|<smses\b[^>]*/>", data):
        raise file.error_at(data, len(data), "</smses> is missing; is the file cut short?")
    collector, message = Collector(), None
    for tag in _TAG.finditer(data):
        if not tag[1]:
            continue
        if not tag[5]:
            raise file.error_at(data, tag.start(), f"a broken <{tag[1].decode()}> tag")
        said = _Attributes(data, tag)
        if tag[1] in (b"sms", b"mms"):
            if message:
                message.add_to(collector)
            message = _Message(said, said["address"])
        text = "text" if said["ct"] == "text/plain" else "body"
        if message and said[text]:
            message.texts.append(said.spans[text])
        if message and tag[1] == b"addr" and said["type"] == _SENDER:
            message.address = said["address"]
    if message:
        message.add_to(collector)
    return collector.messages(data, XML)
