"""Placeholders for mentions, links, e-mail addresses and phone numbers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy.names import USER, mask_names
from deroman.flows.publish.privacy.phones import PHONE, mask_phones
from deroman.normalize.formats.spans import Mask, as_mask, matches
from deroman.normalize.formats.tables.cells import whole

URL, EMAIL = "<url>", "<email>"
PLACEHOLDERS = (USER, URL, EMAIL, PHONE)
"""The converter leaves these alone, so masked text can be converted, scored and trained on."""
PLACEHOLDER = "|".join(PLACEHOLDERS)

_WORD = r"[\pL\pN\pM_]"
_LABEL = r"[\pL\pN\pM_-]+"
# Without a path, only endings that are seldom a word after a full stop make a link.
_ENDINGS = (
    "com|org|net|edu|gov|info|biz|io|ru|su|ua|by|kz|lv|ee|lt|eg|lb|jo|dz|tn|fr|uk|tv|gg|ly|be|co|"
    "xyz|app|dev|online|site|shop|store|blog|club|social"
)
_REST = r"""(?:[^\s\pZ<>]*[^\s\pZ<>.,;:!?)\]»"'،؟])"""
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL})*\."
_IP_ADDRESS = r"[1-9]\d{0,2}(?:\.\d{1,3}){3}\b"


class _Rule(NamedTuple):
    hint: str
    """Much cheaper to search for than the pattern, and in each of its matches."""
    pattern: str
    replacement: str


_MARKUP = (
    _Rule(r"\[", r"\[(?:id|club|public|event)\d+(?::[\w-]+)?\|[^\]\n]*\]", USER),  # VK
    _Rule(r"\[", r"\[(?:https?://|(?:m\.)?vk\.)[^\s|\]]+\|[^\]\n]*\]", URL),
    _Rule(r"\d \(", r"[@*](?:id|club|public)\d+ \([^)\n]*\)", USER),
    _Rule(r"<[@#]", r"<[@#][!&]?\w+(?:\|[^>\n]*)?>", USER),  # Discord and Slack
    _Rule("\u2068", "@\u2068[^\u2069\n]*\u2069?", USER),  # WhatsApp
    # Messages pasted from WhatsApp or Telegram: "[14/03, 13:42] Vera Lunina: ".
    _Rule(r"\] ", r"(\[[^\]\n]{0,14}\d[:.]\d\d[^\]\n]{0,18}\] )[^:\n]{1,60}:", rf"\1{USER}:"),
)
_ADDRESSES = (
    _Rule(r":", rf"(?i)(?:https?://|\b[a-z][a-z0-9+-]{{1,15}}://|\bmagnet:\?){_REST}", URL),
    _Rule("@", rf"@{_WORD}[\pL\pN\pM_.-]*@{_DOMAIN}\pL+", USER),  # Mastodon
    _Rule(r"(?i)www\.", rf"(?i)www\.{_REST}", URL),
    _Rule(r"\.\pL+(?::\d+)?/", rf"(?i){_DOMAIN}(?:[a-z]{{2,12}}|рф)(?::\d+)?/{_REST}?", URL),
    _Rule("@", rf"(?:mailto:)?{_WORD}[\pL\pN\pM_.%+'-]*@{_DOMAIN}\pL{{2,}}", EMAIL),
    _Rule("@|＠", rf"[@＠]\.?{_WORD}+(?:[.-]+{_WORD}+)*(?:#\d{{4}})?", USER),
    _Rule(r"\.\pL", rf"(?i){_DOMAIN}(?:(?:{_ENDINGS})\b|рф)(?::\d+)?(?:\?{_REST})?", URL),
    _Rule(r"\d\.\d", rf"(^|[^\d.]){_IP_ADDRESS}(?::\d+)?(?:/{_REST})?", rf"\1{URL}"),
    _Rule("u/", r"(^|[\s(])/?u/[\w-]{3,}", rf"\1{USER}"),  # Reddit
    _Rule(r"#\d", rf"{_WORD}[\pL\pN\pM_.]+#\d{{4}}\b", USER),  # Discord's older names
)


def _applied(rules: tuple[_Rule, ...], texts: pa.Array) -> pa.Array:
    suspects = matches(texts, "|".join(f"(?:{rule.hint})" for rule in rules))
    few = texts.filter(suspects)
    for hint, pattern, replacement in rules:
        hit = pa.array(matches(few, hint))
        masked = pc.replace_substring_regex(few.filter(hit), pattern, replacement)
        few = pc.replace_with_mask(few, hit, masked)
    return pc.replace_with_mask(texts, pa.array(suspects), few)


def mask(texts: pa.Array) -> pa.Array:
    """Texts that have no conversion beside them."""
    return mask_phones(_applied(_ADDRESSES, _applied(_MARKUP, texts)))


def mask_posts(posts: pa.Table, names: Collection[str] = ()) -> tuple[pa.Table, Mask]:
    """The posts with `text` and `native` masked, and which have the same placeholders in both.

    The others must not be shown: one side may hold in native script what the other hides.
    `names` are those of a chat's members.
    """
    text, native = (_applied(_MARKUP, whole(posts[side])) for side in ("text", "native"))
    text, native, alike = mask_names(text, native, names)
    text, native = (mask_phones(_applied(_ADDRESSES, side)) for side in (text, native))
    rows = np.flatnonzero(matches(text, "<") | matches(native, "<"))
    for placeholder in PLACEHOLDERS:
        counts = (pc.count_substring(side.take(rows), placeholder) for side in (text, native))
        alike[rows] &= as_mask(pc.equal(*counts))
    for name, side in (("text", text), ("native", native)):
        posts = posts.set_column(posts.schema.get_field_index(name), name, side)
    return posts, alike
