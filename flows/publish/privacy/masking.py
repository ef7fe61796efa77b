"""Placeholders for mentions, links, e-mail addresses and phone numbers."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.privacy.names import USER, mask_names
from deroman.flows.publish.privacy.phones import PHONE, mask_phones
from deroman.models.arrays.columns import Mask, as_mask, matches, replace_where, whole
from deroman.normalize.text.links import find_links

URL, EMAIL = "<url>", "<email>"
PLACEHOLDERS = (USER, URL, EMAIL, PHONE)
"""The converter leaves these alone, so masked text can be converted, scored and trained on."""
PLACEHOLDER = "|".join(PLACEHOLDERS)

_PLACEHOLDERS = {"user": USER, "url": URL, "email": EMAIL}
_MAY_LINK = r"[@＠]|[^\s.][.:/#][^\s.]|[(\[{]"
# Messages pasted from WhatsApp or Telegram: "[14/03, 13:42] Vera Lunina: ".
_PASTED = r"(\[[^\]\n]{0,14}\d[:.]\d\d[^\]\n]{0,18}\] )[^:\n]{1,60}:"


def _without_links(text: str) -> str:
    parts, done = [], 0
    for start, end, kind in find_links(text, doubtful=True):
        if kind in _PLACEHOLDERS:
            parts += [text[done:start], _PLACEHOLDERS[kind]]
            done = end
    return "".join([*parts, text[done:]])


def _mask_links(texts: pa.Array) -> pa.Array:
    hit = matches(texts, _MAY_LINK)
    return replace_where(texts, hit, [*map(_without_links, texts.filter(hit).to_pylist())])


def _mask_markup(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring_regex(texts, _PASTED, rf"\1{USER}:")
    return pc.replace_substring_regex(texts, "@\u2068[^\u2069\n]*\u2069?", USER)


def mask(texts: pa.Array) -> pa.Array:
    """Texts that have no conversion beside them."""
    return mask_phones(_mask_links(_mask_markup(texts)))


def mask_posts(posts: pa.Table, names: Collection[str] = ()) -> tuple[pa.Table, Mask]:
    """The posts with `text` and `native` masked, and which have the same placeholders in both.

    The others must not be shown: one side may hold in native script what the other hides.
    `names` are those of a chat's members.
    """
    text, native = (_mask_markup(whole(posts[side])) for side in ("text", "native"))
    text, native, alike = mask_names(text, native, names)
    text, native = (mask_phones(_mask_links(side)) for side in (text, native))
    rows = np.flatnonzero(matches(text, "<") | matches(native, "<"))
    for placeholder in PLACEHOLDERS:
        counts = (pc.count_substring(side.take(rows), placeholder) for side in (text, native))
        alike[rows] &= as_mask(pc.equal(*counts))
    for name, side in (("text", text), ("native", native)):
        posts = posts.set_column(posts.schema.get_field_index(name), name, side)
    return posts, alike
