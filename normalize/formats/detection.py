"""Which format a file is in, by its content and, for tables, its suffix."""

import re
from itertools import chain, islice

from deroman.normalize.formats.archives import open_archive
from deroman.normalize.formats.chats.headers import Shape, guess_layout
from deroman.normalize.formats.chats.irc_headers import is_irc
from deroman.normalize.formats.chats.time_patterns import ANY_DATE, MONTH
from deroman.normalize.formats.compression import format_suffix
from deroman.normalize.formats.foreign import foreign_binary, foreign_text
from deroman.normalize.formats.input_file import (
    BLOCK_BYTES,
    MAX_WHOLE_BYTES,
    InputFile,
    UnknownLayout,
)
from deroman.normalize.formats.options import CHAT_FORMATS, FORMATS, TABLE_SUFFIXES
from deroman.normalize.formats.tables.columns import folded, is_header
from deroman.normalize.formats.tables.json_walk import SCRIPT_START
from deroman.normalize.formats.tables.plain import PlainText
from deroman.normalize.formats.tables.table import TableFile

ARCHIVE = "zip"

_AS_TEXT = "add --format text to convert all of it as plain text"
_SAMPLE_WIDTH = 2000
_JSON_START = (
    r"\s*(?:(?://|```).*+\s++)*"  # a comment or a code fence
    r'(?:\{\s*(?:"|\}|$)|\[\s*(?:\{\s*["}]|"[^\n]*"\s*[,\]]|\[\s*["\d{\[]|\]\s*$))'
)
_RECORDS = re.compile(r":\s*\[\s*\{")
_JSON_CHATS = {
    "messenger": rb'"(?:sender_name|senderName|thread_path|threadName)"\s*:',
    "discord": rb'"(?:timestampEdited|guild)"\s*:',
    "telegram": rb'"(?:date_unixtime|text_entities|from_id|actor_id|personal_information)"\s*:'
    rb'|"type"\s*:\s*"(?:personal_chat|saved_messages|(?:private|public)_(?:\w*group|channel))"',
}
_DISCORD_COLUMNS = {"author", "date", "content", "attachments"}
_TITLE_LINES = 5
_MARKUP = r"(?i)\s*<(?:\?xml|!doctype|!--|html\b|smses\b|\w[^<>]*>\s*<\w)"
_DATED = (
    r"\W{0,4}(?:\d{1,4}\W?[./-] ?\d\d?\W?[./-] ?\d{2,4}"
    r"|\d\d?:\d\d[\d:]*(?: ?[APap][Mm])?(?:[\])]|\W+\w+(?: \w+)?: )"
    rf"|(?:\w{{2,9}}[.,]* )?(?:\d\d? {MONTH}|{MONTH} +\d\d?),? (?:\d{{4}}|\d\d?:\d\d))"
)
_MARKUP_CHATS = {
    "sms": r"<smses\b",
    "vk": r"""class=["']message__header""",
    "telegram": r'class="page_body chat_page"',
}


def open_table(file: InputFile, format: str) -> TableFile:
    """Only the reader that is needed is imported."""
    if format == "text":
        return PlainText(file)
    if format == "jsonl":
        from deroman.normalize.formats.tables.jsonl import JsonLines

        return JsonLines(file)
    if format == "json":
        from deroman.normalize.formats.tables.json_arrays import JsonArrays

        return JsonArrays(file)
    if format in ("csv", "tsv"):
        from deroman.normalize.formats.tables.delimited import Delimited

        return Delimited(file, format)
    if format == "parquet":
        from deroman.normalize.formats.tables.parquet import Parquet

        return Parquet(file)
    if format == "xlsx":
        from deroman.normalize.formats.tables.workbook import Workbook

        return Workbook(file)
    if format in CHAT_FORMATS:
        from deroman.normalize.formats.chats.log import ChatLog

        return ChatLog(file, format)
    raise file.error(f"there is no format {format!r}; there are: {', '.join(FORMATS)}")


def detect(file: InputFile) -> str:
    """One of FORMATS, or ARCHIVE. For an archive, a chosen format is that of its members."""
    head, named = file.head, TABLE_SUFFIXES.get(format_suffix(file.name))
    if head.startswith(("PK\x03\x04", "PK\x05\x06")):
        with open_archive(file) as archive:
            is_workbook = named == "xlsx" or "xl/workbook.xml" in archive.namelist()
        return "xlsx" if is_workbook else ARCHIVE
    if advice := foreign_binary(file.start):
        raise file.unknown(advice)
    if file.read_options.format:
        return file.read_options.format
    if named == "parquet" or (head.startswith("PAR1") and "\0" in head):
        return "parquet"
    if named == "xlsx" or format_suffix(file.name) == ".zip":
        raise file.error("is not the zip archive that its name says; is it damaged or encrypted?")
    if head.count("\0") > 2 + len(head) // 20 or (re.search(r"\0", head[:32]) and "\ufffd" in head):
        raise file.unknown(
            "is not text, or is UTF-16 without a byte order mark, which needs --encoding utf-16"
        )
    lines = file.first_lines()
    if not lines:
        return named or "text"
    if any(map(_is_discords_header, lines[:_TITLE_LINES])) and not (
        file.read_options.text_column or file.read_options.author_column
    ):
        return "discord"
    if named in ("csv", "tsv") or not file.read_options.header:
        return named if named in ("csv", "tsv") else "tsv" if "\t" in lines[0] else "csv"
    if re.match(SCRIPT_START, head):
        return "json"
    if named or format_suffix(file.name) == ".json" or re.match(_JSON_START, head):
        return _detect_json(file, lines, named)
    return _detect_text(file, [line[:_SAMPLE_WIDTH] for line in lines])


def _is_discords_header(line: str) -> bool:
    """With a column of the user's own, the file is a table like any other."""
    names = {folded(name) for name in re.split("[,;\t]", line)}
    return names - {"authorid", "reactions", ""} == _DISCORD_COLUMNS


def _detect_json(file: InputFile, lines: list[str], named: str | None) -> str:
    objects = [line.lstrip().startswith("{") and line.rstrip().endswith("}") for line in lines[:3]]
    one_line = len(lines) == 1
    starts_document = lines[0].strip() == "{" or lines[0].lstrip().startswith("[")
    if not (one_line or starts_document) and (named or objects[0] or all(objects[1:])):
        return "json" if _are_pages(file) else "jsonl"
    if chat := _json_chat(file):
        return chat
    if named and not re.match(_JSON_START, file.head):
        return "jsonl"
    is_record = one_line and not starts_document and (named or not _RECORDS.search(file.head))
    is_whole = named or objects[0]
    return "jsonl" if is_record and is_whole and not _are_pages(file) else "json"


def _are_pages(file: InputFile) -> bool:
    """Whether the lines have no text of their own, but arrays of records, as an API's pages do."""
    if not _RECORDS.search(file.head):
        return False
    try:
        open_table(file, "jsonl").roles()
    except UnknownLayout:
        return True
    return False


def _json_chat(file: InputFile) -> str | None:
    """The telling keys can come late: a Telegram account lists its contacts first."""

    def first_of(patterns: dict[str, bytes]) -> str | None:
        overlap = b""
        for chunk in chain(
            [file.head.encode()], islice(file.chunks(), MAX_WHOLE_BYTES // BLOCK_BYTES)
        ):
            text, overlap = overlap + chunk, chunk[-64:]
            if found := next((k for k, key in patterns.items() if re.search(key, text)), None):
                return found
        return None

    listed = file.head.lstrip().startswith("{") and first_of({"list": rb'"messages"\s*:\s*\['})
    return first_of(_JSON_CHATS) if listed else None


def _detect_text(file: InputFile, lines: list[str]) -> str:
    if re.match(_MARKUP, file.head) or format_suffix(file.name) in (".xml", ".html", ".htm"):
        for format, sign in _MARKUP_CHATS.items():
            if re.search(sign, file.head):
                return format
        raise file.unknown(
            f"XML or HTML that is not an SMS backup, nor VK's or Telegram's messages; {_AS_TEXT}"
        )
    if re.match(r"\s*={20,}\s+Guild: ", file.head):
        return "discord"
    for line in lines[:_TITLE_LINES]:
        for delimiter, format in (("\t", "tsv"), (",", "csv"), (";", "csv")):
            if is_header(line.split(delimiter), file.read_options):
                return format
    if is_irc(lines):
        return "irc"
    guess = guess_layout(lines)
    if guess and guess.likely:
        return "whatsapp" if guess.layout.is_whatsapps else "log"
    if kind := foreign_text(file.head):
        raise file.unknown(f"this seems to be {kind}, which is not read; {_AS_TEXT}")
    if guess and guess.layout.shape >= Shape.TELLING and guess.headers >= max(3, len(lines) // 10):
        raise file.unknown(
            "this seems to be a chat log among other text; add --format log to convert only its "
            "messages, or --format text to convert all of it"
        )
    dated = [bool(re.match(_DATED, line)) for line in lines]
    if sum(dated) >= max(2, len(lines) * (0.3 if any(dated[:2]) else 0.6)):
        raise file.unknown(
            "its lines start with dates, but not with a time and a name as in a chat log; "
            f"{_AS_TEXT}, or --no-header if it is a table"
        )
    if sum(map(_is_little_but_a_date, lines)) >= max(2, len(lines) // 5):
        raise file.unknown(f"this seems to be a log whose headers are not understood; {_AS_TEXT}")
    if file.read_options.text_column or file.read_options.author_column:
        raise file.unknown(
            "this is plain text, which has no columns; if it is a table, add --format"
        )
    return "text"


def _is_little_but_a_date(line: str) -> bool:
    if len(line) > 80 or not re.search(r"\d{4}", line) or not re.search(ANY_DATE, line):
        return False
    return len(re.findall(r"[^\W\d]{3,}", re.sub(ANY_DATE, "", line))) <= 2
