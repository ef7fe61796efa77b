"""What WhatsApp writes in and among people's messages, on Android or iOS, in any locale."""

import numpy as np

from deroman.models.arrays.columns import Mask, matches
from deroman.normalize.formats.chats.entries import Entries, strings
from deroman.normalize.formats.chats.headers import PASTED_HEADER
from deroman.normalize.formats.chats.messages import Spans
from deroman.normalize.formats.chats.time_patterns import MARKS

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
# Older versions wrote these in lower case. Some scripts need no space.
_OLD_PLACEHOLDER = (
    r"<[^<>\r\n]*(?:omitted|omis|omitid|omess|ausgeschlossen|weggelassen|weggelaten|absent|ocult)"
    r"[^<>\r\n]*>"
    r"|<[^\x00-\x7f][^<>\r\n]*>"
    r"|\S+\.\w+ <[^<>\r\n]*(?:attached|angehängt|adjunto|joint|прикреп)[^<>\r\n]*>"
)
_WORDLESS = rf"^{_M}(?:(?:{_STAND_INS})\.?|{_PLACEHOLDER}|{_OLD_PLACEHOLDER}){_M}\s*$"
_POLL = "(?:POLL|SONDAGE|ENCUESTA|ENQUETE|UMFRAGE|SONDAGGIO|ОПРОС) ?:"
_OPTION = "(?:OPTION|OPCIÓN|OPÇÃO|OPZIONE|ВАРИАНТ(?: ОТВЕТА)?) ?: "
_VOTES = rf" \({_M}[0-9]+ (?:vot|Stimme|голос)[^\s)]*\)"
_PROTECTED = (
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


def written_by_people(data: bytes, entries: Entries, named: Mask) -> tuple[Mask, Spans]:
    """Which of the entries with a name are messages, and the spans that their senders wrote."""
    raw = strings(data, entries.text, entries.text_end)
    times = strings(data, entries.time, entries.time_end)
    sent, wordless, app_text = named, matches(raw, _WORDLESS), _APP_TEXT
    if matches(times[:1], f"^{_M}\\[").any():
        # On iOS, notices have a sender. Media have the same mark, but also before the header.
        marked = matches(raw, f"^{_LRM}") & ~matches(raw, f"^{_M}{_POLL}")
        sent = named & (~marked | wordless | matches(times, f"^{_LRM}"))
        wordless |= marked & ~matches(raw, "\n")
        app_text = f"{_APP_TEXT}|{_IOS_APP_TEXT}"
    texts = Spans.of(np.cumsum(sent) - 1, entries.text, entries.text_end).where(sent & ~wordless)
    return sent, texts.carved(data, f"(?m){_PROTECTED}|{app_text}", _HINT)
