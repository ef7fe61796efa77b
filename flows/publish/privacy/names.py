"""Mentions whose end no sign marks: `@Salma Nour`, and `vera:` at the start of a chat's message.

The converter may take their later words for ordinary ones, so `native` is masked by word count.
"""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.models.arrays.columns import Mask, as_mask, matches, replace_where, whole
from deroman.normalize.formats.protected_parts import parts_of

USER = "<user>"
MAX_WORDS = 5

_CAPITALIZED = r"@\p{Lu}\pL+ \p{Lu}"
_MENTION = re.compile(r"(?<![\w/.])@\w[\w.-]*+(?!@)")
_ADDRESSEE = r"^(?P<name>[^:,\n]{1,60})[:,]"
_NEXT_WORD = re.compile(r" +[^\s@]*[^\s@.,;:!?)،؟]")


def _word_ends(text: str, start: int) -> list[int]:
    ends = [start]
    while len(ends) < MAX_WORDS and (word := _NEXT_WORD.match(text, ends[-1])):
        ends.append(word.end())
    return ends


def _later_words(text: str, mention: re.Match[str], names: Collection[str]) -> int:
    """How many of the words that follow a handle belong to the name."""
    spelled = [text[mention.start() + 1 : end] for end in _word_ends(text, mention.end())]
    known = [count for count, name in enumerate(spelled) if name.lower() in names]
    likely = [count for count, name in enumerate(spelled[:3]) if _looks_like_a_name(name)]
    return max(known or likely, default=0)


def _mask_pair(text: str, native: str, names: Collection[str]) -> tuple[str, str] | None:
    """None if a name cannot be found in `native`."""
    texts, natives, done, native_done, searched = [], [], 0, 0, 0
    for mention in _MENTION.finditer(text):
        start = native.find(mention[0], searched)
        if start < 0:
            return None
        searched = start + len(mention[0])
        if count := _later_words(text, mention, names):
            texts += [text[done : mention.start()], USER]
            natives += [native[native_done:start], USER]
            done = _word_ends(text, mention.end())[count]
            native_done = searched = _word_ends(native, searched)[: count + 1][-1]
    return "".join([*texts, text[done:]]), "".join([*natives, native[native_done:]])


def _mask_addressees(text: pa.Array, native: pa.Array, names: Collection[str]) -> list[pa.Array]:
    opening = pc.struct_field(pc.extract_regex(text, _ADDRESSEE), "name")
    named = as_mask(pc.is_in(pc.utf8_lower(opening), pa.array(names, pa.string())))
    return [
        pc.if_else(named, pc.replace_substring_regex(side, "^[^:,،\n]+", USER), side)
        for side in (text, native)
    ]


def mask_marked_names(posts: pa.Table, in_chats: Mask) -> pa.Table:
    """Discord's and Telegram's exports mark a mention's extent, and it was left unconverted."""
    rows = in_chats.copy()
    rows[in_chats] = matches(whole(posts["extra"]).filter(in_chats), r"\]\}$")
    masked: dict[str, list[str]] = {"text": [], "native": []}
    for post in posts.select([*masked, "extra"]).filter(rows).to_pylist():
        kept = parts_of(post["text"], post["extra"])[1::2]
        names = sorted(filter(_is_name, kept), key=len, reverse=True)
        pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)"
        for side, texts in masked.items():
            texts.append(re.sub(pattern, USER, post[side]) if names else post[side])
    for side, texts in masked.items():
        column = replace_where(whole(posts[side]), rows, texts)
        posts = posts.set_column(posts.schema.get_field_index(side), side, column)
    return posts


def _is_name(part: str) -> bool:
    return part.startswith("@") or _looks_like_a_name(part)


def _looks_like_a_name(words: str) -> bool:
    """Capitalized, or in a script without capitals."""
    is_titled = words.istitle() or words.lower() == words.upper()
    return is_titled and bool(re.fullmatch(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*", words))


def mask_names(
    text: pa.Array, native: pa.Array, names: Collection[str]
) -> tuple[pa.Array, pa.Array, Mask]:
    """Both sides masked, and for which posts that succeeded. `names` are in lower case."""
    if names:
        text, native = _mask_addressees(text, native, names)
    hit = matches(text, r"@\S+ +\S" if names else _CAPITALIZED)
    sides = zip(text.filter(hit).to_pylist(), native.filter(hit).to_pylist(), strict=True)
    pairs = [_mask_pair(typed, converted, names) for typed, converted in sides]
    found = np.ones(len(text), np.bool_)
    found[hit] = [pair is not None for pair in pairs]
    text, native = (
        replace_where(side, hit & found, [pair[place] for pair in pairs if pair])
        for place, side in enumerate((text, native))
    )
    return text, native, found
