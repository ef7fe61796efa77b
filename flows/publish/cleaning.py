"""Mends what scrapers and wrong encodings leave in a text: HTML tags, entities and mojibake."""

import re

import ftfy
import pyarrow as pa
from ftfy.badness import is_bad
from ftfy.fixes import unescape_html
from lxml.html.defs import tags

from deroman.crawler.html_text import html_text
from deroman.models.arrays.columns import matches, replace_where

_MAX_LAYERS = 4
"""Text that passed through several programs is escaped several times: `&amp;lt;3`."""
_TAG_NAME = "|".join(sorted(tags))
_TAG = rf"(?i:/?(?:{_TAG_NAME})(?:\s+[\w-]+\s*=[^<>]{{0,2000}}+|\s*/?)>|!--.{{0,2000}}?-->)"
_HAS_TAG, _NO_TAG = re.compile(f"<{_TAG}"), re.compile(f"<(?!{_TAG})")
# Mojibake has at least two characters outside ASCII in a row, or a control character.
_HINT = r"&#?\w+;|<[/!a-zA-Z]|[\x{80}-\x{25ff}]{2}|[\x{80}-\x{9f}\x{fffd}ÂÃ]"


def cleaned(texts: pa.Array) -> pa.Array:
    """Null where a text is garbled beyond mending."""
    suspect = matches(texts, _HINT)
    return replace_where(texts, suspect, [*map(_cleaned, texts.filter(suspect).to_pylist())])


def _cleaned(text: str) -> str | None:
    for _ in range(_MAX_LAYERS):
        if _HAS_TAG.search(text):
            mended = html_text(_NO_TAG.sub("&lt;", text).replace("\n", "<br>"))
        else:
            mended = ftfy.fix_encoding(unescape_html(text))
        if mended == text:
            return None if "\ufffd" in text or is_bad(text) or not text.strip() else text
        text = mended
    return None
