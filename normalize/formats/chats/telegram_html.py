"""A page of Telegram Desktop's HTML export: messages.html, messages2.html and so on."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import Mask
from deroman.models.arrays.jit import kernel
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats.entries import strings
from deroman.normalize.formats.chats.escaping import TELEGRAM_HTML
from deroman.normalize.formats.chats.json_index import Bytes
from deroman.normalize.formats.chats.messages import Details, Kind, Messages, Spans, only_sent
from deroman.normalize.formats.input_file import InputFile
from deroman.normalize.formats.spans import Offsets

_DIV = '<div class="'
# The text, and a poll's question and answers, which is also how a to-do list is written.
_TEXTS = ('text">', 'question bold">', 'answer">')
_ENDS = ("</div", '<span class="details"', '<span class="date')
# Of the tags, only <br> belongs to the text. Code, mentions and addresses are not its words.
_MARKUP = (
    r'<(?:code|pre|a\b(?=[^<>]*(?:onclick=|"mailto:|"tel:|>@|>https?://)))[^<>]*>'
    r"(?P<protected>(?:[^<]|<br>)+)|</?(?!br\b)[a-zA-Z][^<>]*>"
)


@kernel
def _mark_starting(data: Bytes, places: Offsets, text: Bytes, found: Mask) -> None:
    """Set `found` for each of the `places` in `data` at which `text` starts."""
    for index, place in enumerate(places):
        same = 0
        while same < min(len(text), len(data) - place) and data[place + same] == text[same]:
            same += 1
        if same == len(text):
            found[index] = True


class _Divs:
    """A page's divs, by number. People's own `<` is escaped, so each one starts a tag."""

    def __init__(self, data: bytes) -> None:
        self._data, self._codes = data, np.frombuffer(data, np.uint8)
        tags = np.flatnonzero(self._codes == ord("<"))
        opened = tags[self._starting(tags, _DIV)]
        self._starts = opened + len(_DIV)
        self._tag_ends = np.flatnonzero(self._codes == ord(">")) + 1
        self._ends = np.sort(
            np.concatenate([opened, tags[self._starting(tags, *_ENDS)], [len(data)]])
        )

    def _starting(self, places: Offsets, *texts: str) -> Offsets:
        """Which of the places have one of the texts."""
        found = np.zeros(len(places), bool)
        for text in texts:
            _mark_starting(self._codes, places, np.frombuffer(text.encode(), np.uint8), found)
        return np.flatnonzero(found)

    def of(self, *classes: str) -> Offsets:
        return self._starting(self._starts, *classes)

    def _inside(self, chosen: Offsets) -> tuple[Offsets, Offsets]:
        starts = self._starts[chosen]
        ends = self._ends[np.searchsorted(self._ends, starts)]
        return np.minimum(self._tag_ends[np.searchsorted(self._tag_ends, starts)], ends), ends

    def contents(self, chosen: Offsets) -> tuple[Offsets, Offsets]:
        """Up to any div inside, without the white space around it or an answer's dash."""
        starts, ends = self._inside(chosen)
        rest = pc.ascii_ltrim_whitespace(strings(self._data, starts, ends))
        starts = ends - spans.lengths(rest)
        ends = starts + spans.lengths(pc.ascii_rtrim_whitespace(rest))
        starts[self._starting(self._starts[chosen], "answer")] += len("- ")
        return np.minimum(starts, ends), ends

    def texts(self, chosen: Offsets) -> pa.Array:
        return TELEGRAM_HTML.read(strings(self._data, *self.contents(chosen)))

    def attribute(self, chosen: Offsets, start: str) -> pa.Array:
        tags = strings(self._data, self._starts[chosen], self._inside(chosen)[0])
        return pc.extract_regex(tags, f' {start}(?P<value>[^"]*)').flatten()[0]


def read(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    if not re.search(rb'class="page_body chat_page"', data):
        raise file.unknown("this is not a page of messages from Telegram")
    if b"</html>" not in data[-1000:]:
        raise file.error_at(data, len(data), "</html> is missing; is the file cut short?")
    divs = _Divs(data)
    entries, dates = divs.of("message "), divs.of("pull_right date ")

    def by_entry(values: pa.Array, places: Offsets) -> pa.Array:
        rows = np.full(len(entries) + 1, -1)
        rows[np.searchsorted(entries, places)] = np.arange(len(places))
        return values.take(pa.array(rows[1:], mask=rows[1:] < 0))

    # A sender is named once for a run of messages. Any other name is that of a forwarded one.
    senders = np.intersect1d(divs.of('from_name">'), dates + 1)
    coded = divs.texts(senders).dictionary_encode()
    names = pc.replace_substring_regex(coded.dictionary, r" +via @\w+$", "").take(coded.indices)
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
