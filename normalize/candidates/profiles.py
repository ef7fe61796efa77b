"""What a word's scores say about its post: its language, and whether its writer is understood."""

import numpy as np

from deroman.models.arrays.ragged import Array, Ragged
from deroman.models.language.latin import background_scores, other_scores
from deroman.normalize.candidates.pruning import Latin
from deroman.normalize.candidates.records import EXPLAINED, LATIN_FIRST, Profiles
from deroman.normalize.text.shapes import BARELY_A_WORD, BARELY_A_WORD_BYTE

IS_LETTER = np.array([byte > 127 or chr(byte).isalpha() for byte in range(256)])
# An unknown language's own model would fit its words better than the background does, by this much
# for each byte; and its short words are so frequent that matching one of ours proves little.
_HANDICAP = 0.3
_MIN_EVIDENCE, _MAX_EVIDENCE, _MAX_BYTE_EVIDENCE = -5.0, 8.0, 1.0


def profiles_of(
    keys: Ragged, native: Array, borrowed: Array, latin: Latin, is_number: Array
) -> Profiles:
    """From each word's best `native` score, and its score as `borrowed` from English or French."""
    lengths, other = keys.lengths, np.logaddexp(other_scores(keys), background_scores(keys)) - 1
    # A word that any language may borrow says nothing either way.
    ours = np.logaddexp(native - _HANDICAP * lengths, borrowed)
    is_plain = np.logical_and.reduceat(IS_LETTER[keys.data], keys.offsets[:-1])
    limit = np.minimum(np.where(is_plain, _MAX_BYTE_EVIDENCE * lengths, np.inf), _MAX_EVIDENCE)
    evidence = np.clip(ours - np.logaddexp(other, borrowed), _MIN_EVIDENCE, limit) * ~is_number
    is_explained = np.maximum(native, borrowed) > BARELY_A_WORD + BARELY_A_WORD_BYTE * lengths
    is_latin = latin.score + latin.bonus > native
    flags = (is_explained | is_number) * EXPLAINED + is_latin * LATIN_FIRST
    return Profiles(evidence, flags.astype(np.uint8))
