"""Authors' own words: those that they write in native script, and those that they keep using."""

import re
from collections import Counter

import numpy as np

from deroman.models.arrays.index import Index
from deroman.models.arrays.ragged import MIXER, Array, Ragged
from deroman.models.language.word_model import UNKNOWN
from deroman.models.pack import Pack
from deroman.normalize.candidates.records import LATIN_FIRST, STAYS
from deroman.normalize.decoding.lattice import Parsed
from deroman.normalize.text.batch import NO_AUTHOR, Batch

_COMMON = -7.0  # the log probability of about the 150th commonest word
_RARE = -16.0  # and of one that the word model lacks
_MIN_REPEATS = 3
_STRENGTH = 3000.0  # the language's word frequencies, as so many of the author's words
_MAX_FACTOR = 30.0


def favour_repeats(parsed: Parsed, flags: Array, author: Array, pack: Pack) -> None:
    """An English function word that keeps standing alone is the author's way to type a common word.

    So for one writer `she` is شي. `flags` are the tokens'; the lattice's weights change in place.
    """
    tokens, candidates, lattice = parsed
    is_latin = flags & LATIN_FIRST > 0
    token = (is_latin & lattice.is_open).nonzero()[0]
    first = lattice.candidate[lattice.first_node[token]]
    is_common = _log_shares(candidates.first_word[first], pack) > _COMMON
    who = author[tokens.first.searchsorted(token, "right") - 1]
    token, who, first = (x[is_common & (who != NO_AUTHOR)] for x in (token, who, first))
    if len(token) < _MIN_REPEATS:
        return
    is_lone = ~np.roll(is_latin, 1)[token] & ~np.roll(is_latin, -1)[token]
    word = Index().add(who.astype(np.int64) << 32 | first)[0]
    lone, uses = np.bincount(word, is_lone)[word], np.bincount(word)[word]
    factor = np.where((lone >= _MIN_REPEATS) & (2 * lone > uses), 3 * lone**2, 1)
    node = lattice.first_node[token]
    lattice.weight[node] *= factor.astype(np.float32)


def native_words(batch: Batch, author: Array, pack: Pack) -> tuple[Index, Array] | None:
    """How often each author wrote each word in the pack's script, keyed by `_keys`."""
    lead = pack.alphabet.letters[0].encode()[0]
    bytes_at = (batch.visible == lead).nonzero()[0] if lead >= 0x80 else ()
    if not len(bytes_at):
        return None
    posts = np.unique(batch.text.offsets.searchsorted(bytes_at, "right") - 1)
    posts = posts[author[posts] != NO_AUTHOR]
    word = re.compile(f"[{re.escape(pack.alphabet.letters)}]+")
    texts = zip(author[posts].tolist(), batch.texts(posts).to_list(), strict=True)
    counted = Counter((who, x) for who, text in texts for x in word.findall(text.lower()))
    if not counted:
        return None
    owners, words = zip(*counted, strict=True)
    number, _ = (index := Index()).add(_keys(np.array(owners), Ragged.of(words), pack))
    return index, np.bincount(number, list(counted.values()))


def favour_native_words(
    parsed: Parsed, author: Array, written: tuple[Index, Array], pack: Pack
) -> None:
    """Raise the nodes of words that their author has written, the more the rarer the word is."""
    tokens, candidates, lattice = parsed
    who = author.repeat(np.diff(lattice.first_node[tokens.first]))
    node = (lattice.is_open.repeat(np.diff(lattice.first_node)) & (who != NO_AUTHOR)).nonzero()[0]
    node = node[candidates.kind[lattice.candidate[node]] < STAYS]
    candidate, (index, counts) = lattice.candidate[node], written
    found = index.find(_keys(who[node], candidates.text.take(candidate), pack))
    node, word, uses = (
        node[found >= 0],
        candidates.first_word[candidate[found >= 0]],
        counts[found[found >= 0]],
    )
    usual = np.exp(_log_shares(word, pack))
    lattice.weight[node] *= np.minimum(1 + uses / (_STRENGTH * usual), _MAX_FACTOR).astype(
        np.float32
    )


def _log_shares(words: Array, pack: Pack) -> Array:
    """For words as the word model numbers them."""
    return np.where(words > UNKNOWN, pack.word_model.log_probability[words.clip(0)], _RARE)


def _keys(author: Array, words: Ragged, pack: Pack) -> Array:
    keys: Array = pack.alphabet.fold(words).hashes() + author.astype(np.int64) * MIXER
    return keys
