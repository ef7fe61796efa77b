"""WhatsApp's chat export, from Android or iOS, in any locale."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import matches
from deroman.normalize.formats import spans
from deroman.normalize.formats.chats import line_patterns
from deroman.normalize.formats.chats.escaping import LINES
from deroman.normalize.formats.chats.line_patterns import MARKS, PASTED_HEADER, WHATSAPP_SENDER
from deroman.normalize.formats.chats.messages import Collector, Details, Messages, Spans
from deroman.normalize.formats.input_file import BLOCK_BYTES, InputFile

_HEADER_BYTES = 200
_MAX_NAME_LENGTH = 100
_NOTICE = r" (?:changed|created|pinned) (?:the|this|a|group) |end-to-end encrypted"
_LRM = "\u200e"
_M = f"[{MARKS}]{{0,4}}"
_FILE = (
    r"[^\r\n]+\.(?i:jpe?g|png|gif|webp|heic|mp[34]|m4a|mov|3gp|opus|ogg|aac|amr|wav|was|vcf|pdf"
    r"|docx?|xlsx?|pptx?|txt|csv|json|zip|rar|apk|epub)"
)
# Messages whose whole text is the app's, with nothing but the wording to show it.
_STAND_INS = (
    "null|This message was deleted|You deleted this message|This message was deleted by admin.*"
    "|Missed (?:group )?(?:voice|video) call.*|(?:Voice|Video) call(?:, .*)?"
    "|Waiting for this message.*"
    "|[Ll]ive location shared|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    "|Данное сообщение удалено|Это сообщение удалено|Вы удалили (?:данное|это) сообщение"
    "|Пропущенный (?:аудио|видео)звонок|تم حذف هذه الرسالة|(?:لقد|أنت) حذفت هذه الرسالة"
    "|Ce message a été supprimé|Vous avez supprimé ce message|Appel (?:vocal|vidéo) manqué"
    "|Se eliminó este mensaje|Eliminaste este mensaje|(?:Llamada|Videollamada) perdida"
    "|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    "|Verpasster (?:Sprach|Video)anruf"
    "|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    "|Mensagem apagada|Es[st]a mensagem foi apagada|Você apagou es[st]a mensagem"
    "|Dit bericht is verwijderd|Je hebt dit bericht verwijderd|Bu mesaj silindi|Bu mesajı sildiniz"
    "|Pesan ini (?:telah )?dihapus|Tämä viesti (?:poistettiin|on poistettu)|Poistit tämän viestin"
    r"|[^\s:]+ ?: https://maps\.google\.com/\S+"
)
_PLACEHOLDER = r"<[^<>\r\n0-9a-z ][^<>\r\n ]* [^<>\r\n]+>|<[^<>:\r\n]+: [^<>\r\n]+\.\w+>"
_WORDLESS = rf"^{_M}(?:(?:{_STAND_INS})\.?|{_PLACEHOLDER}){_M}\s*$"
_POLL = "(?:POLL|SONDAGE|ENCUESTA|ENQUETE|UMFRAGE|SONDAGGIO|ОПРОС) ?:"
_OPTION = "(?:OPTION|OPCIÓN|OPÇÃO|OPZIONE|ВАРИАНТ(?: ОТВЕТА)?) ?: "
_VOTES = rf" \({_M}[0-9]+ (?:vot|Stimme|голос)[^\s)]*\)"
_KEPT = (
    rf"(?P<protected>@\u2068[^\u2068\u2069\n]*\u2069"
    rf"|^{PASTED_HEADER}|^{_M}(?:{_POLL}|{_OPTION})|{_VOTES})"
)
_ATTACHED = (
    rf"\A(?:{_FILE} \([^()\r\n]+\)|[^\r\n]+ \((?:file attached|fichier joint|файл добавлен)\))"
    rf"{_M} *(?:\r?\n{_FILE})?(?:\r?\n|\r?$)"
)
_APP_TEXT = rf"{_ATTACHED}| ?{_M}(?:{_PLACEHOLDER}){_M} *\r?$(?:\n)?"
_IOS_APP_TEXT = rf"\A{_FILE}(?: •[^\r\n]*)? {_LRM}[^\r\n]*|(?:^| ){_LRM}[^\r\n]*"
# What any of these needs; searching for it is much faster than searching for them.
_HINT = (
    f"[<\u2068{_LRM}]|\\)[{MARKS} ]*(\r?\n|$)|(^|\n){_M}(\\[|\\p{{Nd}}+{_M}[./:-]|\\p{{Lu}}{{4}})"
)


def _is_a_name(sender: str) -> bool:
    """A notice can have `: ` too: after a sentence, or inside a group's quoted title."""
    open_quote = sum(map(sender.count, '"“”„')) % 2 or sender.count("«") != sender.count("»")
    return 0 < len(sender) <= _MAX_NAME_LENGTH and not open_quote and not re.search(_NOTICE, sender)


def _prefix_lengths(lines: pa.Array, pattern: str) -> spans.Offsets:
    rest = pc.replace_substring_regex(lines, f"^(?:{pattern})", "")
    return spans.lengths(lines) - spans.lengths(rest)


def read(file: InputFile, data: bytes) -> Messages:
    file.check_utf8(data)
    style = line_patterns.whatsapp_style(file.head.splitlines())
    if style is None:
        raise file.unknown("no line starts with a date and a time as WhatsApp writes them")
    _, family, header = style
    collector = Collector()
    for start, end in _stretches(data, re.compile(header)):
        collector.extend(*_read_stretch(data[start:end], family, header), start)
    return collector.messages(data, LINES)


def _stretches(data: bytes, header: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """Blocks of whole messages, which bound the memory that reading takes."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + BLOCK_BYTES) + 1
        while end and not header.match(data[end : end + _HEADER_BYTES].decode(errors="ignore")):
            end = data.find(b"\n", end) + 1
        yield start, end or len(data)
        start = end or len(data)


def _read_stretch(data: bytes, family: str, header: str) -> tuple[Spans, Details]:
    def cut(starts: spans.Offsets, ends: spans.Offsets) -> pa.Array:
        return spans.cut(data, starts, ends).view(pa.string())

    line_starts, line_ends = spans.split_lines(data)
    lines = cut(line_starts, line_ends)
    header_lengths = _prefix_lengths(lines, header)
    firsts = np.flatnonzero(header_lengths)
    starts, named = line_starts[firsts], (line_starts + header_lengths)[firsts]
    text_ends = line_starts + spans.lengths(pc.ascii_rtrim_whitespace(lines))
    written = np.flatnonzero(text_ends > line_starts)
    lasts = written[np.searchsorted(written, np.append(firsts, len(line_starts))[1:]) - 1]
    bodies = named + _prefix_lengths(cut(named, line_ends[firsts]), WHATSAPP_SENDER)
    texts = Spans.of(np.arange(len(firsts)), bodies, np.maximum(bodies, text_ends[lasts]))

    coded = cut(named, bodies).dictionary_encode()
    names = pc.replace_substring_regex(coded.dictionary, f"[{MARKS}]|: ?$", "")
    senders = names.take(coded.indices)
    sent = np.array([_is_a_name(name) for name in names.to_pylist()], bool)[
        coded.indices.to_numpy()
    ]
    raw = cut(texts.start, texts.end)
    wordless = matches(raw, _WORDLESS)
    app_text = _APP_TEXT
    if family == "ios":
        # Notices have a sender here. Media have the same mark, but also before the header.
        marked = matches(raw, f"^{_LRM}") & ~matches(raw, f"^{_M}{_POLL}")
        sent &= ~marked | wordless | matches(cut(starts, named), f"^{_LRM}")
        wordless |= marked & ~matches(raw, "\n")
        app_text = f"{_APP_TEXT}|{_IOS_APP_TEXT}"
    texts = texts._replace(message=np.cumsum(sent) - 1).where(sent & ~wordless)
    details = {"author": senders.filter(sent), "created_at": cut(starts[sent], named[sent])}
    return texts.carved(data, f"(?m){_KEPT}|{app_text}", _HINT), details
