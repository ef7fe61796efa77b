"""How a format spells the characters of a message."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import matches, replace_where
from deroman.normalize.formats import spans


class Escaping:
    """`escape` matches one escaped character, which `unescape` reads. `spell` writes a text,
    which needs it only if it has one of the `special` characters."""

    def __init__(
        self, escape: str, unescape: Callable[[str], str], special: str, spell: Callable[[str], str]
    ) -> None:
        self._escape = re.compile(escape)
        self._token = re.compile(f"{escape}|(?s:.)")
        self._unescape = lru_cache(4096)(lambda found: _without_surrogates(unescape(found)))
        self._special = special
        self._spell = spell

    def read_one(self, raw: str) -> str:
        return self._escape.sub(lambda found: self._unescape(found[0]), raw)

    def read(self, raw: pa.Array) -> pa.Array:
        escaped = matches(raw, self._escape.pattern)
        texts = [self.read_one(text) for text in raw.filter(escaped).to_pylist()]
        return replace_where(raw, escaped, texts)

    def write(self, texts: pa.Array, raw: pa.Array) -> pa.Array:
        """Spell converted texts so that whatever they share with `raw` has the same bytes."""
        hard = matches(raw, self._escape.pattern) | matches(texts, self._special)
        pairs = zip(texts.filter(hard).to_pylist(), raw.filter(hard).to_pylist(), strict=True)
        return replace_where(texts, hard, [self._write_one(*pair) for pair in pairs])

    def _write_one(self, text: str, raw: str) -> str:
        if self._spell(self.read_one(raw)) == raw:
            return self._spell(text)
        spellings = defaultdict(list)
        for token in reversed(self._token.findall(raw)):
            spellings[self._unescape(token) if len(token) > 1 else token].append(token)
        written = []
        for character in text:
            known = spellings.get(character) or [self._spell(character)]
            written.append(known.pop() if len(known) > 1 else known[0])
        return "".join(written)


class _FixedEscaping(Escaping):
    """For a writer that always escapes the same few characters, which Arrow can do at once."""

    def __init__(
        self, escape: str, unescape: Callable[[str], str], spellings: dict[str, str]
    ) -> None:
        table, special = str.maketrans(spellings), "".join(spellings)
        super().__init__(escape, unescape, f"[{special}]", lambda text: text.translate(table))
        self._spellings = spellings
        self._usual = f"^(?:[^{special}]|{'|'.join(spellings.values())})*$"

    def read(self, raw: pa.Array) -> pa.Array:
        if not matches(raw, self._usual).all():
            return super().read(raw)
        for character, spelling in reversed(self._spellings.items()):
            raw = (
                pc.replace_substring(raw, spelling, character)
                if spans.present(raw, [spelling])
                else raw
            )
        return raw

    def write(self, texts: pa.Array, raw: pa.Array) -> pa.Array:
        if not matches(raw, self._usual).all():
            return super().write(texts, raw)
        for character in spans.present(texts, self._spellings):
            texts = pc.replace_substring(texts, character, self._spellings[character])
        return texts


def _without_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_json(escape: str) -> str:
    if escape.startswith("\\x") and len(escape) == 4:  # Telegram's own invention
        return chr(int(escape[2:], 16))
    try:
        return str(json.loads(f'"{escape}"'))
    except ValueError:
        return escape[1:]


def _read_mojibake(escape: str) -> str:
    text = _read_json(escape)
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _read_markup(escape: str) -> str:
    if escape.startswith("<"):
        return "\n"
    halves = [int(h, 16) if h else int(d) for h, d in re.findall(r"#(?:[xX](\w+)|(\d+))", escape)]
    if halves and all(0xD800 <= half <= 0xDFFF for half in halves):
        return "".join(map(chr, halves))
    return html.unescape(escape)


def _spell_markup(line_break: str) -> Callable[[str], str]:
    return lambda text: html.escape(text).replace("\n", line_break)


_quote_json = json.JSONEncoder(ensure_ascii=False).encode
_quote_ascii = json.JSONEncoder().encode

_HEX = "[0-9a-fA-F]"
_JSON_ESCAPE = (
    rf"\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}|\\u{_HEX}{{4}}|\\x{_HEX}{{2}}|\\."
)
_JSON_SPECIAL = r'["\\\x00-\x1f]'
_NOT_ASCII = rf"{_JSON_SPECIAL}|[^\x00-\x7f]"
MOJIBAKE_ESCAPE = rf"(?:\\u00[c-fC-F]{_HEX}|[\xc2-\xf4])(?:\\u00[89abAB]{_HEX}|[\x80-\xbf]){{1,3}}"
# SMS backups write an emoji as two references, one for each half of its surrogate pair.
_REFERENCE = (
    rf"&#5[56]\d{{3}};&#5[67]\d{{3}};|&#x[dD][89abAB]{_HEX}{{2}};&#x[dD]{_HEX}{{3}};"
    rf"|&(?:#\d{{1,7}}|#[xX]{_HEX}{{1,6}}|[A-Za-z]\w*);"
)

JSON = Escaping(_JSON_ESCAPE, _read_json, _JSON_SPECIAL, lambda text: _quote_json(text)[1:-1])
ASCII_JSON = Escaping(_JSON_ESCAPE, _read_json, _NOT_ASCII, lambda text: _quote_ascii(text)[1:-1])
MOJIBAKE = Escaping(
    f"{MOJIBAKE_ESCAPE}|{_JSON_ESCAPE}",
    _read_mojibake,
    _NOT_ASCII,
    lambda text: _quote_ascii(text.encode().decode("latin-1"))[1:-1],
)
"""JSON in which each byte of UTF-8 is written as a character of its own."""
XML = Escaping(_REFERENCE, _read_markup, "[&<>\"'\n]", _spell_markup("&#10;"))
_HTML_ESCAPE = rf"{_REFERENCE}|<br\s*/?>"
HTML = Escaping(_HTML_ESCAPE, _read_markup, "[&<>]", _spell_markup("<br>"))
TELEGRAM_HTML = _FixedEscaping(
    _HTML_ESCAPE,
    _read_markup,
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\n": "<br>"},
)
CSV = Escaping('""', lambda _: '"', '"', lambda text: text.replace('"', '""'))
LINES = Escaping(r"\r\n?", lambda _: "\n", r"\r", lambda text: text.replace("\n", "\r\n"))
"""Plain text that may have been saved again with Windows' line ends."""


def json_escaping(data: bytes) -> Escaping:
    """A file that escapes its Cyrillic and Arabic goes on doing so."""
    return ASCII_JSON if data.isascii() and re.search(rb"\\u0[46]", data) else JSON
