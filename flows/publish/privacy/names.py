"""The names, handles and ids of a store's authors, where a text holds them.

A name is compared by its words, so `Vera Lunina` is also `vera_lunina`. One that is made of
ordinary words, as `privet` is, counts only where it is used as a name.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store.blocklist import AUTHOR_COLUMNS
from deroman.flows.store.traces import names_in
from deroman.models.arrays.columns import Mask, as_mask, matches, whole

MAX_WORDS = 6
FULL_MENTION_HINT = r"@\p{Lu}\pL+ \p{Lu}"

_NOBODY = pa.schema([("key", pa.string()), ("member", pa.bool_())]).empty_table()
_WORD = re.compile(r"[^\W_]+")
_BETWEEN_WORDS = re.compile(r"[^\w\n,;:!?<>]{1,3}|_+")
_TITLED_MENTION = re.compile(r"(?<!\w)@[^\W\d_]++(?: [^\W\d_]++(?![\w'])){1,2}")


class Occurrence(NamedTuple):
    start: int
    end: int
    words: list[str]
    is_used_as_name: bool


def _keys(names: pa.Array) -> pa.Array:
    words = pc.replace_substring_regex(pc.utf8_lower(names), r"[^\pL\pN]{2,}|[^\pL\pN ]", " ")
    return pc.ascii_trim_whitespace(words)


def names_table(posts: pa.Table) -> pa.Table:
    """Each author's names as `key`, and whether that is a chat's `member`."""
    people = pa.concat_tables(
        pa.table({"name": posts[column], "member": posts["from_chat"]}) for column in AUTHOR_COLUMNS
    )
    return _table(whole(people["name"]), whole(people["member"]))


def _table(names: pa.Array, members: pa.Array) -> pa.Table:
    # `vera@mastodon.example` is `vera` to those who write about her.
    keys = _keys(pc.replace_substring_regex(names, r"(.)@.*", r"\1"))
    people = pa.table({"key": keys, "member": members}).filter(matches(keys, r"\pL"))
    people = people.group_by("key").aggregate([("member", "any")])
    return people.select(["key", "member_any"]).rename_columns(["key", "member"])


class Names:
    """From a `names_table`, and the store's `traces` of the people that it has forgotten."""

    def __init__(self, table: pa.Table = _NOBODY, traces: pa.Table | None = None) -> None:
        self._traces = traces
        keys = whole(table["key"])
        self._keys = frozenset(keys.to_pylist())
        self.members = frozenset(keys.filter(as_mask(table["member"])).to_pylist())
        self._openings = pc.replace_substring_regex(keys, r"^(\S+ \S+) .*", r"\1").unique()
        self._first_words = pc.replace_substring_regex(keys, " .*", "").unique()
        self._firsts = frozenset(self._first_words.to_pylist())

    def with_forgotten(self, texts: pa.Array) -> list["Names"]:
        """These names, and those of forgotten people that the texts hold, found by hash."""
        if not self._traces or not (found := names_in(texts, self._traces)):
            return [self]
        return [self, Names(_table(pa.array(found), pa.repeat(False, len(found))))]

    def may_hold_any(self, texts: pa.Array) -> Mask:
        """Whether a text has the first two words of a name, or its only one."""
        lists = pc.ascii_split_whitespace(_keys(texts))
        words, rows = lists.flatten(), lists.value_parent_indices().to_numpy()
        places = np.flatnonzero(as_mask(pc.is_in(words, self._first_words)))
        firsts, seconds = words.take(places), words.take(np.minimum(places + 1, len(words) - 1))
        pairs = pc.binary_join_element_wise(firsts, seconds, " ")
        opens = as_mask(pc.or_(*(pc.is_in(some, self._openings) for some in (firsts, pairs))))
        return np.bincount(rows[places[opens]], minlength=len(texts)) > 0

    def is_member(self, texts: pa.Array) -> Mask:
        """Whether a whole text is the name of a chat's member."""
        return as_mask(pc.is_in(_keys(texts), pa.array(self.members, pa.string())))

    def find(self, text: str, in_chat: bool) -> Iterator[Occurrence]:
        tokens = list(_WORD.finditer(text))
        lowered = [token[0].lower() for token in tokens]
        for first in (place for place, word in enumerate(lowered) if word in self._firsts):
            start = tokens[first].start()
            for last in range(first, min(first + MAX_WORDS, len(tokens))):
                gap = tokens[last - 1].end(), tokens[last].start()
                if last > first and not _BETWEEN_WORDS.fullmatch(text, *gap):
                    break
                words, end = lowered[first : last + 1], tokens[last].end()
                if (key := " ".join(words)) in self._keys and text[start - 1 : start] != "<":
                    is_member = in_chat and key in self.members
                    yield Occurrence(start, end, words, _is_name_here(text, start, end, is_member))

    def full_mentions(self, text: str) -> Iterator[tuple[int, int]]:
        """`@Salma Nour`: no sign marks its end, so capitals do, unless `@Salma` is a known name."""
        for found in _TITLED_MENTION.finditer(text):
            first, *later = found[0][1:].split(" ")
            if first.istitle() and later[0].istitle() and first.lower() not in self._keys:
                yield (
                    found.start(),
                    found.end() - (0 if later[-1].istitle() else len(later[-1]) + 1),
                )


def _is_name_here(text: str, start: int, end: int, is_member: bool) -> bool:
    name, before, after = text[start:end], text[max(start - 3, 0) : start], text[end : end + 1]
    is_addressed = before[-1:] in ("", "\n") and (after == ":" or (is_member and after == ","))
    is_full_name = " " in name and (is_member or name.istitle())
    is_handle = before.endswith(("@", "RT ")) or "_" in before[-1:] + name + after
    return is_addressed or is_full_name or is_handle or ("." in name and " " not in name)


def marked_names(parts: Collection[str], text: str) -> Iterator[tuple[int, int]]:
    """Where the text has those of a chat's protected parts that are mentions, not code."""
    if names := sorted(filter(_looks_like_a_name, set(parts)), key=len, reverse=True):
        for found in re.finditer(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", text):
            yield found.span()


def _looks_like_a_name(part: str) -> bool:
    is_titled = part.istitle() or part.lower() == part.upper()  # or in a script without capitals
    is_words = re.fullmatch(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*", part)
    return part.startswith("@") or (is_titled and bool(is_words))
