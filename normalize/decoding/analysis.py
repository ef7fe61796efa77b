"""Each post's words in Arrow: where they stand, what they became, and what else they may be."""

from functools import cache

import numpy as np
import pyarrow as pa

from deroman.models.arrays.ragged import Array, Ragged, numbers_to_arrow, offsets_of
from deroman.normalize.candidates.records import ARTICLE, NATIVE, PROCLITIC, STAYS
from deroman.normalize.decoding.best_path import best_path
from deroman.normalize.decoding.decoder import Decoder
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.decoding.punctuation import arabic_forms, arabic_marks
from deroman.normalize.decoding.rendering import Path, render
from deroman.normalize.decoding.word_types import READING, WORD
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import APART, Tokenizer, Tokens

MIN_ALTERNATIVE = 0.001
_DECIMALS = 4


def decoded_words(batch: Batch, parsed: Parsed, posterior: Array, decoder: Decoder) -> pa.Array:
    """For each post of `parsed`. Putting each `native` in its span gives what `render` writes."""
    tokens, candidates, lattice = parsed
    chosen = best_path(lattice, posterior)
    heads = (chosen >= 0).nonzero()[0]
    nodes, first = chosen[heads], heads.searchsorted(tokens.first)
    kind = candidates.kind[lattice.candidate[nodes]]
    start, end, kept = tokens.start[heads], tokens.end[lattice.end[nodes] - 1], kind >= STAYS

    is_rival = posterior >= MIN_ALTERNATIVE
    is_rival[nodes] = False
    rivals = is_rival.nonzero()[0]
    token = lattice.first_node.searchsorted(rivals, "right") - 1
    same_span = (chosen[token] >= 0) & (lattice.end[rivals] == lattice.end[chosen[token]])
    rivals, word = rivals[same_span], heads.searchsorted(token[same_span])
    # One text is one reading, be it a proclitic or a word, or kept as foreign or as a code.
    own, other = (candidates.text.take(lattice.candidate[x]) for x in (nodes[word], rivals))
    is_twin = own.hashes() == other.hashes()
    probability = posterior[nodes].astype(np.float64)
    np.add.at(probability, word[is_twin], posterior[rivals[is_twin]])
    rivals, word = rivals[~is_twin], word[~is_twin]
    rivals = rivals[(word - posterior[rivals] / 2).argsort(kind="stable")]

    def written(some: Array, start: Array, end: Array, stop: Array) -> Ragged:
        """Each node is rendered as a post of its own, every second row of `text`, up to `stop`."""
        rows = np.arange(len(some) + 1)
        text = Ragged(batch.text.data, np.stack([start, stop + 1], axis=1).ravel())
        alone = Tokens(2 * rows[:-1], rows, start, end, np.full(len(some), APART, np.uint8))
        path = Path(lattice.candidate[some], rows[1:].astype(np.int32))
        return render(Batch(text, batch.visible), alone, path, candidates, decoder.lettering)[0]

    # A proclitic's span takes in the space that is dropped after it, which other readings keep.
    joins = ((kind != NATIVE) & ~kept)[:-1] & ~kept[1:] & (tokens.link[heads[1:]] != APART)
    stop = end.copy()
    stop[:-1][joins] = start[1:][joins]
    is_proclitic = np.isin(candidates.kind[lattice.candidate[rivals]], (PROCLITIC, ARTICLE))
    native = written(nodes, start, end, end)
    others = written(rivals, start[word], end[word], np.where(is_proclitic, end[word], stop[word]))
    alternatives = _readings(np.bincount(word, minlength=len(heads)), others, posterior[rivals])

    lang = decoder.pack.lang
    origin = batch.text.offsets[tokens.posts]
    spans = _in_characters(batch, origin.repeat(np.diff(first)), start, stop)
    words = _words(spans, native, lang, kept, probability, alternatives)
    if decoder.arabic_punctuation:
        marks = arabic_marks(batch, tokens, heads, kept)
        post = tokens.first.searchsorted(marks.token, "right") - 1
        spans = _in_characters(batch, origin[post], marks.at, marks.at + 1)
        listed = _certain(spans, arabic_forms(batch.text.data[marks.at]), lang)
        owner = np.append(np.arange(len(origin)).repeat(np.diff(first)), post)
        order = np.lexsort((np.append(start, marks.at), owner))
        words = pa.concat_arrays([words, listed]).take(numbers_to_arrow(order))
        first = offsets_of(np.bincount(owner, minlength=len(origin)))
    return _lists(first, words)


def kept_words(batch: Batch, posts: Array) -> pa.Array:
    """For each of some posts that no decoder has read."""
    tokens = _tokenizer().split(batch, posts)
    origin = batch.text.offsets[posts].repeat(np.diff(tokens.first))
    typed = batch.text.spans(tokens.start, tokens.end - tokens.start)
    spans = _in_characters(batch, origin, tokens.start, tokens.end)
    return _lists(tokens.first, _certain(spans, typed, None))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer()


def _in_characters(batch: Batch, origin: Array, start: Array, end: Array) -> list[Array]:
    """Spans of the batch's bytes, as characters from each one's `origin`."""
    inner = (batch.text.data.view(np.int8) < -64).nonzero()[0]  # bytes that start no character
    if len(inner):
        origin, start, end = (x - inner.searchsorted(x) for x in (origin, start, end))
    return [(x - origin).astype(np.int32) for x in (start, end)]


def _certain(spans: list[Array], native: Ragged, lang: str | None) -> pa.Array:
    size = native.size
    none = _readings(np.zeros(size, np.int64), Ragged.of([]), np.zeros(0))
    return _words(spans, native, lang or "", np.full(size, not lang), np.ones(size), none)


def _words(
    spans: list[Array],
    native: Ragged,
    lang: str,
    kept: Array,
    probability: Array,
    alternatives: pa.Array,
) -> pa.Array:
    size, code = len(kept), np.frombuffer(lang.encode(), np.uint8)
    langs = Ragged(np.tile(code, size), np.arange(size + 1) * len(code))
    bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
    columns = [
        *map(numbers_to_arrow, spans),
        native.to_arrow(pa.string()),
        langs.to_arrow(pa.string(), ~kept),
        pa.Array.from_buffers(pa.bool_(), size, [None, bits]),
        _rounded(probability),
        alternatives,
    ]
    return pa.StructArray.from_arrays(columns, fields=list(WORD))


def _readings(counts: Array, native: Ragged, probability: Array) -> pa.Array:
    columns = [native.to_arrow(pa.string()), _rounded(probability)]
    return _lists(offsets_of(counts), pa.StructArray.from_arrays(columns, fields=list(READING)))


def _rounded(probability: Array) -> pa.Array:
    return numbers_to_arrow(np.minimum(probability, 1, dtype=np.float64).round(_DECIMALS))


def _lists(first: Array, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(numbers_to_arrow(first.astype(np.int32)), values)
