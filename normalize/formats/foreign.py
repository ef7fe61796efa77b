"""Files with a structure that is not read here, and what to call them when refusing."""

import re

_BINARY = {
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": (
        "an old Office file such as .xls, or a workbook with a password; save it as .xlsx or .csv"
    ),
    rb"%PDF-\d": "a PDF; save its text as .txt",
    rb"\{\\rtf\d": "an RTF document; save it as .txt",
    rb"SQLite format 3\0": "an SQLite database; export the table as .csv",
    rb"Rar!\x1a\x07|7z\xbc\xaf|(?s:.{257})ustar[\0 ]": "a rar, 7z or tar archive; unpack it first",
    rb"ARROW1\0": "an Arrow file; save it as .parquet",
}
_MAIL_FIELD = r"(?:From|To|Cc|Date|Sent|Subject|От|Кому|Дата|Тема|De|À|Objet) ?: .*\r?\n"
_FIELD = r"""^[- \t]*["']?(?i:{})["']? ?[:=] """
_TEXT = {
    "mail": (
        r"\A\s*From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d"
        r"|\A(?:[\w-]+: .*\r?\n(?:[ \t].*\n)*){0,60}"
        r"(?i:Message-ID|MIME-Version|Received|Return-Path): "
        rf"|\A\s*From: .*@.*\n{_MAIL_FIELD}|\A\s*(?:-.*\n)?(?:{_MAIL_FIELD}){{3}}"
    ),
    "a list of contacts, events or phone messages": r"\A\s*BEGIN:V[A-Z]+\s",
    "an SQL dump": r"^(?:CREATE TABLE|INSERT INTO) \S+ ?(?:\(|VALUES|NOT)",
    "a gettext catalogue": r'^msgid ".*\r?\n(?:".*\n)*msgstr',
    "subtitles in ASS": r"\A\s*\[Script Info\]",
    "records of keys and values, as in YAML": (
        rf"{_FIELD.format('author|user|from|sender')}.*\n(?:.*\n){{0,5}}"
        rf"{_FIELD.format('text|message|body|content')}"
    ),
}


def foreign_binary(start: bytes) -> str | None:
    """What the file is, and what to do with it."""
    return next((f"is {said}" for sign, said in _BINARY.items() if re.match(sign, start)), None)


def foreign_text(head: str) -> str | None:
    return next((kind for kind, sign in _TEXT.items() if re.search(sign, head, re.M)), None)
