"""Weighs corrected posts against what the pack that they extend already makes of them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from deroman.models.arrays.ragged import Ragged
from deroman.models.language.word_table import JOINS, LATIN, LONGEST_PHRASE, Entries, shares
from deroman.normalize.adaptation.authors import posteriors
from deroman.normalize.conversion import Conversion
from deroman.normalize.engine import Engine
from deroman.normalize.evaluation.metrics import comparable_words
from deroman.normalize.text.batch import NO_AUTHOR, Batch
from deroman.normalize.text.tokenizer import Tokenizer
from deroman.normalize.training.parallel import Pair, sentence_words

_log = logging.getLogger(__name__)

# What the pack knows of a word counts as the occurrences in this many words of text, and then some.
_KNOWN_TEXT, _MIN_KNOWN = 1500, 0.6
_HALF_TRUST = 1500  # words of pairs, at which they count for as much as the pack
_MAX_ODDS = 10.0  # so that a clear context still has its say
# The share of letters that a reference has in common with the pack's conversion.
_UNRELATED, _RELATED = 0.35, 0.6
_MIN_COMPARED = 12  # letters; a shorter post may well be all wrong
_SLIPPED = 0.1  # of a sheet's pairs, if unrelated, put the doubtful ones under suspicion too


class Corrections:
    """The pairs that are fit to learn from, each with the pack's own conversion."""

    def __init__(self, engine: Engine, pairs: Sequence[Pair]) -> None:
        self._decoder = engine.decoder(0)
        texts = Ragged.of(text for text, _ in pairs)
        choice = Conversion(engine, texts).choice
        self.references: list[str] = []
        self.pairs: list[Pair] = []
        """Those in the pack's first style, which is the one that its table is for."""
        self._outputs: list[str] = []
        outputs, is_other_style = (
            self._converted(texts),
            (choice > 0) & (choice < len(engine.choices)),
        )
        likeness, letters = np.array(
            [_likeness(x, y) for x, (_, y) in zip(outputs, pairs, strict=True)]
        ).T
        is_unfit = ~is_other_style & (likeness < _UNRELATED) & (letters >= _MIN_COMPARED)
        if is_unfit.sum() > max(_SLIPPED * len(pairs), 1):
            is_unfit = ~is_other_style & (likeness < _RELATED)
        for at in np.flatnonzero(~is_unfit).tolist():
            pair, output = pairs[at], outputs[at]
            self.references.append(pair[1])
            if not is_other_style[at]:
                self.pairs.append(pair)
                self._outputs.append(output)
        words = sum(len(text.split()) for text, _ in self.pairs)
        self.trust = words**2 / (words**2 + _HALF_TRUST**2)
        """A few pairs that disagree with the pack are slips. Many are the user's own usage."""
        if unrelated := len(pairs) - len(self.references):
            _log.warning("left out %d pairs whose reference does not spell their text", unrelated)

    def _converted(self, texts: Ragged) -> list[str]:
        """Even if the detector takes a post for another language: the reviewer has said not."""
        decoder, batch = self._decoder, Batch.of(texts)
        parsed = decoder.parse(decoder.look_up(batch, np.arange(texts.size)))
        nobody = np.full(texts.size, NO_AUTHOR, np.int32)
        posterior, _ = posteriors(parsed, nobody, decoder.prior.for_authors(0 * decoder.prior.base))
        return decoder.write(batch, parsed, posterior).text.to_list()

    def entries(self, counted: Mapping[str, Counter[str]], table: Entries) -> Entries:
        """The entries to add to `table` or to replace there, given the pairs' aligned words.

        Wherever the pack read a word rightly in its context, its entry is confirmed as it stands.
        Only the places where it was wrong speak for another reading.
        """
        counted = _without_proclitics(counted, table)
        seen, missed = self._occurrences(counted)
        words = [typed for typed in counted if " " not in typed]
        known = dict(zip(words, self._known(words), strict=True))
        entries: Entries = {}
        for typed, readings in counted.items():
            wrong, total = missed[typed] & readings, max(seen[typed], readings.total())
            total_known = total + (1 - self.trust) * known.get(typed, _MIN_KNOWN)
            if typed in table:
                if wrong:
                    entries[typed] = _corrected(table[typed], wrong, total_known)
            elif " " not in typed:  # the share that is missing stays with the search's readings
                earlier = {reading: count / total_known for reading, count in readings.items()}
                entries[typed] = _corrected(earlier, wrong, total_known)
            elif wrong.total() > total / 2:  # a phrase overrules its words in every context
                entries[typed] = shares(dict(wrong))
        return entries

    def _occurrences(
        self, counted: Mapping[str, Counter[str]]
    ) -> tuple[Counter[str], dict[str, Counter[str]]]:
        """How often each word or phrase was typed, and how often the pack missed each reading."""
        pack = self._decoder.pack
        tokenizer = Tokenizer(long_letters=pack.manifest.long_letters)
        converted = [(pair[0], x) for pair, x in zip(self.pairs, self._outputs, strict=True)]
        sides = (sentence_words(x, pack.alphabet, tokenizer) for x in (self.pairs, converted))
        seen: Counter[str] = Counter()
        missed: dict[str, Counter[str]] = defaultdict(Counter)
        for (typed, native, latin), (_, written, kept) in zip(*sides, strict=True):
            here = Counter(_phrases(typed, " "))
            seen.update([*here.elements(), *latin])
            for word in (Counter(latin) - Counter(kept)).elements():
                missed[word][LATIN] += 1
            lacking = Counter(_phrases(native, "")) - Counter(_phrases(written, ""))
            for word, count in here.items():
                for reading in counted.get(word, ()):
                    letters = reading.replace(" ", "")
                    found = sum(
                        n for x, n in lacking.items() if _is_or_has_stem(x, letters, native)
                    )
                    missed[word][reading] += min(found, count)
        return seen, missed

    def _known(self, words: list[str]) -> list[float]:
        """A frequent word's readings are well known, and one pair is likelier to be the slip."""
        found = self._decoder.look_up(Batch.of(Ragged.of(words)), np.arange(len(words)))
        candidates, first = found.candidates, found.tokens.first
        is_word = np.diff(first) == 1
        frequency = np.zeros(len(words))
        best = candidates.first[found.numbers[first[:-1][is_word]]]
        frequency[is_word] = np.exp(candidates.score[best])
        return list(_MIN_KNOWN + _KNOWN_TEXT * np.minimum(frequency, 0.01))


def _likeness(output: str, reference: str) -> tuple[float, int]:
    """The share of native letters in common, and how many the shorter side has."""
    sides = [comparable_words(text) for text in (output, reference)]
    ours, theirs = ("".join(x for x in words if not x.isascii()) for words in sides)
    shared = Levenshtein.similarity(ours, theirs)
    return 2 * shared / max(len(ours + theirs), 1), min(len(ours), len(theirs))


def _without_proclitics(
    counted: Mapping[str, Counter[str]], table: Entries
) -> dict[str, Counter[str]]:
    """`el film` teaches `film`, which is then known after any proclitic, or none."""
    split: dict[str, Counter[str]] = defaultdict(Counter)
    for typed, readings in counted.items():
        first, _, rest = typed.partition(" ")
        proclitics = [x[:-1] for x in table.get(first, ()) if rest and x.endswith(JOINS)]
        for reading, count in readings.items():
            head = next((x for x in proclitics if reading[:-1].startswith(x)), "")
            split[rest if head else typed][reading.removeprefix(head).strip()] += count
    return split


def _is_or_has_stem(phrase: str, letters: str, words: list[str]) -> bool:
    return phrase == letters or (
        len(letters) > 2 and letters not in words and phrase in words and phrase.endswith(letters)
    )


def _phrases(words: list[str], between: str) -> Iterator[str]:
    for size in range(1, LONGEST_PHRASE + 1):
        for at in range(len(words) - size + 1):
            yield between.join(words[at : at + size])


def _corrected(earlier: dict[str, float], wrong: Counter[str], total: float) -> dict[str, float]:
    """Each correction gains its odds against the occurrences that needed none."""
    weights = dict(earlier)
    for reading, count in wrong.items():
        reading = reading + JOINS if reading + JOINS in earlier else reading
        odds = count / (total - wrong.total())
        weights[reading] = weights.get(reading, 0) + min(odds, _MAX_ODDS)
    return weights
