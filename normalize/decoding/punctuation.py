"""The Arabic comma, semicolon and question mark, in place of those typed in Arabic stretches."""

from typing import NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import APART, Tokens

_TYPED = np.frombuffer(b",;?", np.uint8)  # sorted
_ARABIC = Ragged.of("،؛؟")
_STAND_IN = 0xF8  # this byte and the next two are in no UTF-8
_DIGITS, _SMILES = (np.frombuffer(x, np.uint8) for x in (b"0123456789", b"()-"))


class Marks(NamedTuple):
    at: Array  # in the batch's bytes
    token: Array  # the word before


def arabic_marks(batch: Batch, tokens: Tokens, heads: Array, kept: Array) -> Marks:
    """Those after a converted word, or after one kept word that ends such a stretch.

    `heads` are the tokens that start a reading, and `kept` says which of them stay as typed.
    """
    data = batch.visible
    at = np.isin(data, _TYPED).nonzero()[0]
    in_number = np.isin(data[at - 1], _DIGITS) & np.isin(data[at + 1], _DIGITS)
    at = at[~in_number & ~((data[at] == ord(";")) & np.isin(data[at + 1], _SMILES))]
    if not len(heads):
        return Marks(at[:0], at[:0])
    is_arabic = ~kept
    is_arabic[1:] |= ~kept[:-1] & (tokens.link[heads[1:]] != APART)
    is_arabic = is_arabic.repeat(np.diff(heads, append=len(tokens.start)))
    order = tokens.start.argsort(kind="stable")  # a group's posts are sorted by author
    token = order[tokens.start[order].searchsorted(at, "right") - 1]
    post_end = batch.text.offsets[tokens.posts + 1].repeat(np.diff(tokens.first))
    wanted = is_arabic[token] & (tokens.end[token] <= at) & (at < post_end[token])
    return Marks(at[wanted], token[wanted])


def arabic_forms(typed: Array) -> Ragged:
    return _ARABIC.take(_TYPED.searchsorted(typed))


def with_stand_ins(batch: Batch, marks: Marks) -> Batch:
    """An Arabic mark takes two bytes, so one stands in for it while words keep their places."""
    data = batch.text.data.copy()
    data[marks.at] = _STAND_IN + _TYPED.searchsorted(data[marks.at])
    return batch._replace(text=Ragged(data, batch.text.offsets))


def without_stand_ins(texts: Ragged) -> Ragged:
    at = (texts.data >= _STAND_IN).nonzero()[0]
    lead, last = _ARABIC.data.reshape(-1, 2)[texts.data[at] - _STAND_IN].T
    texts.data[at] = last
    return Ragged(np.insert(texts.data, at, lead), texts.offsets + at.searchsorted(texts.offsets))
