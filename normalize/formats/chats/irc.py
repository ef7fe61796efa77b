"""IRC logs of irssi, WeeChat and ZNC. A line that is not UTF-8 is left as it is."""

import re
from pathlib import PurePath

from deroman.normalize.formats.chats.line_patterns import IRC_EVENT, IRC_SPEECH
from deroman.normalize.formats.chats.messages import Collector, Messages
from deroman.normalize.formats.input_file import InputFile

_LINE = re.compile(rb"[^\r\n]+")
_SPEECH, _EVENT = re.compile(IRC_SPEECH.encode()), re.compile(IRC_EVENT.encode())
_NEW_DAY = re.compile(rb"--- (?:Log opened|Day changed) \S+ (\S+ \d+) (?:[\d:]+ )?(\d{4})")
_DAY_IN_NAME = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")
_CLOCK_ONLY = re.compile(r"[\d:.]{4,12}( ?[AP]M)?")
_SERVICES = ("nickserv", "chanserv", "memoserv", "hostserv", "*status")
_COLOUR = r"\x03(?:\d\d?(?:,\d\d?)?)?|\x04(?:[0-9a-fA-F]{6}(?:,[0-9a-fA-F]{6})?)?"
_ADDRESS = re.compile(rb"([^\s:,]+)[:,](?: |$)")


def read(file: InputFile, data: bytes) -> Messages:
    named_day = _DAY_IN_NAME.search(PurePath(file.name).name)
    day = "-".join(named_day.groups()) if named_day else ""
    collector, nicks, addressed = Collector(), set(), set()
    for line in _LINE.finditer(data):
        if speech := _SPEECH.match(data, *line.span()):
            nick = _text(speech["nick"] or speech["actor"] or speech["noticer"] or speech["prefix"])
            time = _text(speech["time"] or speech["time2"] or b"").strip("[]")
            nicks.add(nick.lower())
            if nick.lower() not in _SERVICES:
                when = f"{day} {time}" if _CLOCK_ONLY.fullmatch(time) else time
                collector.add([(speech.end(), line.end())], nick, when)
            if address := _ADDRESS.match(data, speech.end(), line.end()):
                addressed.add(_text(address[1]).lower())
        elif new_day := _NEW_DAY.match(line[0]):
            day = _text(b" ".join(new_day.groups()))
        elif event := _EVENT.match(line[0]):
            nicks.add(_text(event["nick"] or b"").lower())
    if data.strip() and not nicks:
        raise file.unknown("no line is laid out as irssi, WeeChat or ZNC write them")
    messages = collector.messages(data)
    pattern = _COLOUR
    if known := "|".join(map(re.escape, sorted(addressed & nicks))):
        pattern += f"|(?P<protected>^(?i:{known})[:,])"
    messages.spans = messages.spans.carved(data, pattern, r"[\x03\x04]|^[^\s:,]+[:,]")
    return messages


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
