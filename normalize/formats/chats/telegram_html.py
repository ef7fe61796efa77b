"""A page of Telegram Desktop's HTML export: messages.html, messages2.html and so on."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.entries import match_lengths, strings
from deroman.normalize.formats.chats.escaping import TELEGRAM_HTML
from deroman.normalize.formats.chats.messages import Details, Kind, Messages, Spans, only_sent
from deroman.normalize.formats.input_file import InputFile

_DIV = '<div class="'
# The text, and a poll's question and answers, which is also how a to-do list is written.
_TEXTS = ('text">', 'question bold">', 'answer">')
_BEFORE_TEXT = r'^(?:answer">\s*- |[^>]*>\s*)'
_AFTER_TEXT = r'(?s)\s*(?:</?div\b|<span class="(?:date )?details").*|\s+$'
# Of the tags, only <br> belongs to the text. Code, mentions and addresses are not its words.
_MARKUP = (
    r'<(?:code|pre|a\b(?=[^<>]*(?:onclick=|"mailto:|"tel:|>@|>https?://)))[^<>]*>'
    r"(?P<protected>(?:[^<]|<br>)+)|</?(?!br\b)[a-zA-Z][^<>]*>"
)


class _Divs:
    """The page cut before each div. People's own `<` is escaped, so no text holds such a cut."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._codes = np.frombuffer(data, np.uint8)
        cuts = np.flatnonzero(self._codes == ord("<"))
        cuts = cuts[self._followed_by(cuts, _DIV)]
        self.starts = cuts + len(_DIV)
        self.all = strings(data, self.starts, np.append(cuts, len(data))[1:])

    def _followed_by(self, places: spans.Offsets, text: str) -> spans.Offsets:
        found = np.arange(len(places))
        for offset, code in enumerate(text.encode()):
            found = found[self._codes.take(places[found] + offset, mode="clip") == code]
        return found

    def of(self, *classes: str) -> spans.Offsets:
        return np.sort(np.concatenate([self._followed_by(self.starts, name) for name in classes]))

    def contents(self, chosen: spans.Offsets) -> tuple[spans.Offsets, spans.Offsets]:
        divs = self.all.take(chosen)
        starts = self.starts[chosen] + match_lengths(divs, _BEFORE_TEXT)
        ends = self.starts[chosen] + spans.lengths(divs) - match_lengths(divs, _AFTER_TEXT)
        return starts, np.maximum(starts, ends)

    def texts(self, chosen: spans.Offsets) -> pa.Array:
        coded = strings(self._data, *self.contents(chosen)).dictionary_encode()
        return TELEGRAM_HTML.read(coded.dictionary).take(coded.indices)

    def attribute(self, chosen: spans.Offsets, start: str) -> pa.Array:
        found = pc.extract_regex(self.all.take(chosen), f'^[^>]* {start}(?P<value>[^"]*)')
        return found.flatten()[0]


def read(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    if not re.search(rb'class="page_body chat_page"', data):
        raise file.unknown("this is not a page of messages from Telegram")
    if b"</html>" not in data[-1000:]:
        raise file.error_at(data, len(data), "</html> is missing; is the file cut short?")
    divs = _Divs(data)
    entries, dates = divs.of("message "), divs.of("pull_right date ")

    def by_entry(values: pa.Array, places: spans.Offsets) -> pa.Array:
        rows = np.full(len(entries) + 1, -1)
        rows[np.searchsorted(entries, places)] = np.arange(len(places))
        return values.take(pa.array(rows[1:], mask=rows[1:] < 0))

    # A sender is named once for a run of messages. Any other name is that of a forwarded one.
    senders = np.intersect1d(divs.of('from_name">'), dates + 1)
    names = pc.replace_substring_regex(divs.texts(senders), r" +via @\w+$", "")
    names = pc.fill_null_forward(by_entry(names, senders))
    # Everyone who has left Telegram has the same name.
    names = pc.if_else(pc.equal(names, "Deleted Account"), None, names)
    written = divs.of(*_TEXTS)
    texts = Spans.of(np.searchsorted(entries, written) - 1, *divs.contents(written), Kind.LINE)
    texts = texts.where(texts.message >= 0).carved(data, _MARKUP, "<[^b]|<b[^r]")

    def details() -> Details:
        titles = divs.texts(divs.of('text bold">')[:1])
        return {
            "id": divs.attribute(entries, 'id="message'),
            "author": names,
            "created_at": by_entry(divs.attribute(dates, 'title="'), dates),
            "chat": pa.repeat(titles[0] if titles else pa.scalar(None, pa.string()), len(entries)),
        }

    sent = np.isin(entries, divs.of("message default"))
    return only_sent(Messages(data, texts, names, details, TELEGRAM_HTML), sent)
