"""Replaces what is private in posts by placeholders, in `text` and in `native` alike.

What is private is decided on the text. If the conversion does not hold all of it as typed, it may
hold it in native script, so the masked text is converted again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from deroman.flows.publish.privacy import addresses, numbers
from deroman.flows.publish.privacy.names import FULL_MENTION_HINT, Names, Occurrence, marked_names
from deroman.flows.publish.privacy.spans import USER, Span, copied_spans, merged, replaced
from deroman.flows.publish.privacy.vocabulary import ordinary_words
from deroman.models.arrays.columns import Mask, matches, replace_where, whole
from deroman.normalize.options import Options

Spans = dict[int, list[Span]]
"""By row, for the rows that have any."""

_FINDERS: tuple[tuple[str, Callable[[str], Iterable[Span]]], ...] = (
    (addresses.LINK_HINT, addresses.find_written),
    (addresses.DISGUISED_HINT, addresses.find_disguised),
    (addresses.INTRODUCED_HINT, addresses.find_introduced),
    (numbers.HINT, numbers.find_numbers),
)


def _rows(texts: pa.Array, chosen: Mask) -> Iterator[tuple[int, str]]:
    return zip(np.flatnonzero(chosen).tolist(), texts.filter(chosen).to_pylist(), strict=True)


def _with_rows(texts: pa.Array, new: Mapping[int, str | None]) -> pa.Array:
    chosen = np.zeros(len(texts), np.bool_)
    chosen[list(new)] = True
    return replace_where(texts, chosen, [new[row] for row in sorted(new)])


class Masker:
    """`names` are the store's authors', and `options` those that convert each language."""

    def __init__(self, names: Names, options: Mapping[str, Options]) -> None:
        self.names, self.options = names, options

    def texts(self, texts: pa.Array, langs: pa.Array | None = None) -> pa.Array:
        """Texts that have no conversion beside them."""
        langs = pa.nulls(len(texts), pa.string()) if langs is None else langs
        spans = self._spans(texts, langs, np.zeros(len(texts), np.bool_))
        old = texts.take(pa.array(spans, pa.int64())).to_pylist()
        new = (
            replaced(text, merged(found)) for text, found in zip(old, spans.values(), strict=True)
        )
        return _with_rows(texts, dict(zip(spans, new, strict=True)))

    def pairs(self, posts: pa.Table) -> tuple[pa.Array, pa.Array]:
        """Masked `text` and `native`. The latter is null where it has to be converted again."""
        texts, natives = whole(posts["text"]), whole(posts["native"])
        spans = self._spans(texts, whole(posts["lang"]), posts["from_chat"].to_numpy())
        for row, parts in enumerate(posts["protected_parts"].to_pylist()):
            if parts:
                spans[row] += (Span(*at, USER) for at in marked_names(parts, texts[row].as_py()))
        rows = pa.array(spans, pa.int64())
        masked: dict[int, str | None] = {}
        masked_natives: dict[int, str | None] = {}
        sides = texts.take(rows).to_pylist(), natives.take(rows).to_pylist()
        for row, text, native in zip(spans, *sides, strict=True):
            found = merged(spans[row])
            copies = None if native is None else copied_spans(text, found, native)
            masked[row] = replaced(text, found)
            masked_natives[row] = None if copies is None else replaced(native, copies)
        return _with_rows(texts, masked), _with_rows(natives, masked_natives)

    def names_someone(self, natives: pa.Array, langs: pa.Array, in_chat: Mask) -> Mask:
        """Whether conversion has made a name out of what was none as typed: `Вера Лунина`."""
        found = np.zeros(len(natives), np.bool_)
        for row, occurrence, is_ordinary in self._occurrences(natives, langs, in_chat):
            is_full_name = len(occurrence.words) > 1 and occurrence.is_used_as_name
            found[row] |= is_full_name or not is_ordinary
        return found

    def _spans(self, texts: pa.Array, langs: pa.Array, in_chat: Mask) -> Spans:
        spans: Spans = defaultdict(list)
        for hint, find in _FINDERS:
            for row, text in _rows(texts, matches(texts, hint)):
                if found := list(find(text)):
                    spans[row] += found
        for row, text in _rows(texts, matches(texts, FULL_MENTION_HINT)):
            spans[row] += (Span(*at, USER) for at in self.names.full_mentions(text))
        for row, occurrence, is_ordinary in self._occurrences(texts, langs, in_chat):
            if occurrence.is_used_as_name or not is_ordinary:
                spans[row].append(Span(occurrence.start, occurrence.end, USER))
        return spans

    def _occurrences(
        self, texts: pa.Array, langs: pa.Array, in_chat: Mask
    ) -> Iterator[tuple[int, Occurrence, bool]]:
        """Each with its row, and whether all of its words are ordinary ones."""
        by_language: dict[str, list[tuple[int, Occurrence]]] = defaultdict(list)
        for names in self.names.with_forgotten(texts):
            chosen = names.may_hold_any(texts)
            theirs = langs.filter(chosen).to_pylist()
            for (row, text), lang in zip(_rows(texts, chosen), theirs, strict=True):
                by_language[lang] += ((row, found) for found in names.find(text, in_chat[row]))
        for lang, occurrences in by_language.items():
            words = {word for _, found in occurrences for word in found.words}
            ordinary = ordinary_words(words, self.options.get(lang))
            yield from (
                (row, found, ordinary.issuperset(found.words)) for row, found in occurrences
            )
