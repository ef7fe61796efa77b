"""Trains the language detector."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.channel.priors import GAP, Rule, prior_emission
from deroman.models.langid import DETECTOR_FILE, Detector, bundled_detector
from deroman.models.language.alphabet import Alphabet
from deroman.models.language.latin import LATIN_ALPHABET, latin_automaton
from deroman.models.language.word_table import LATIN, by_frequency
from deroman.models.pack import Pack, load_pack
from deroman.models.registry import bundled
from deroman.normalize.langid.offers import classes_by_script

_SAMPLES = 400_000
_MIN_OWN_SAMPLES, _MAX_OWN_SAMPLES = 5000, 100_000
_SAMPLES_PER_WORD = 20  # more than this say nothing new about a small lexicon
_SAME_LANGUAGE = 0.8  # of a pack's posts that a bundled class must claim


def write_detector(
    path: Path,
    packs: Sequence[Pack],
    others: Mapping[str, Mapping[str, float]],
    romanized: Mapping[str, tuple[Mapping[str, float], Sequence[Rule]]],
) -> None:
    """The packs' words come from their tables and their models.

    `others` has word frequencies in Latin script, and `romanized` in other scripts, with a prior.
    """
    random = np.random.default_rng(0)
    samples = {}
    for pack in packs:
        for name, style in pack.manifest.styles.items():
            words = _romanized(pack, name, _SAMPLES, random)
            samples[f"{pack.lang}/{name}"] = words if style.cased else _recased(words, random)
    for lang, frequencies in others.items():
        words = _draw(frequencies, _SAMPLES, random)
        bare = LATIN_ALPHABET.fold(Ragged.of(words[::3])).to_list()
        words[::3] = [word.translate(_BARE) for word in bare]
        words[::11] = [word + word[-1] for word in words[::11]]  # as in chat: yess
        words[::59] = [re.sub("[aeiou]", r"\g<0>\g<0>", word, count=1) for word in words[::59]]
        samples[lang] = _recased(words, random)
    for lang, (frequencies, rules) in romanized.items():
        samples[lang] = _recased(_typed(frequencies, rules, random), random)
    _trained(samples, random).save(path)


def _trained(samples: Mapping[str, list[str]], random: np.random.Generator) -> Detector:
    labels = np.arange(len(samples)).repeat([len(words) for words in samples.values()])
    every = Ragged.of(word for words in samples.values() for word in words)
    order = random.permutation(len(labels))
    return Detector.trained(list(samples), every, labels, order)


def write_own_detector(pack: Pack) -> list[str]:
    """Teach a user's pack to know its style. Returns the bundled classes of the same language."""
    random, (style,) = np.random.default_rng(0), pack.styles
    known_words = pack.lexicons[0][0].likeliest(_MAX_OWN_SAMPLES // _SAMPLES_PER_WORD)[0].size
    count = max(_SAMPLES_PER_WORD * known_words, _MIN_OWN_SAMPLES)
    own = _romanized(pack, style, count, random)
    samples = {"": own if pack.manifest.styles[style].cased else _recased(own, random)}
    known, scripts = bundled_detector(), classes_by_script()
    for lang in {manifest.script: lang for lang, manifest in bundled().items()}.values():
        rival = load_pack(lang)
        words = _romanized(rival, rival.styles[0], count, random)
        samples[rival.manifest.styles[rival.styles[0]].detected_as] = _recased(words, random)
    others = [x for x in known.classes if "/" not in x and x not in ("en", "fr")]
    for name, pool in {"en": ["en"], "fr": ["fr"], "others": others}.items():
        letters, shares = latin_automaton(name).likeliest(count)
        listed = dict(zip(LATIN_ALPHABET.decode(letters).to_list(), shares, strict=True))
        samples[" ".join(pool)] = _recased(_draw(listed, count, random), random)
    _trained(samples, random).save(pack.folder / DETECTOR_FILE)
    posts = np.log(
        known.probabilities(Ragged.of(random.choice(own, 4000).tolist())) + 1e-4
    ).reshape(-1, 10, len(known.classes))
    claims = [known.classes[at] for at in posts.sum(axis=1).argmax(axis=1)]
    groups = [*scripts.values(), *([name] for name in others)]
    return [x for group in groups if np.isin(claims, group).mean() > _SAME_LANGUAGE for x in group]


_BARE: dict[int, int | str] = {}
_BARE |= str.maketrans(
    "áíóúñąćęłńśźżğışãõčěřšžůýăşţșțåḍḥṛṣṭẓǧ", "aiounacelnszzgisaocerszuyaststadhrstzg"
)
_BARE |= {ord("ɣ"): "gh", ord("ɛ"): "a"}


def _draw(weights: Mapping[str, float], count: int, random: np.random.Generator) -> list[str]:
    words, shares = np.array(list(weights), object), np.array(list(weights.values()))
    return list(random.choice(words, count, p=shares / shares.sum()))


def _romanized(pack: Pack, style: str, count: int, random: np.random.Generator) -> list[str]:
    listed: dict[str, float] = {}
    if pack.emission(style).has_gaps:  # letters alone tell little about such a script's words
        for typed, reading, share in by_frequency(pack.table.entries()):
            if reading != LATIN and " " not in typed:
                listed[typed] = listed.get(typed, 0) + share
    words = _draw(listed, count // 2, random) if listed else []
    native = _draw(dict(pack.frequent_words(count * 3 // 10)), count - len(words), random)
    return words + pack.emission(style).sample(pack.alphabet.encode(Ragged.of(native)), random)


def _typed(
    frequencies: Mapping[str, float], rules: Sequence[Rule], random: np.random.Generator
) -> list[str]:
    alphabet = Alphabet("".join(sorted({rule.native for rule in rules} - {GAP})))

    def plain(letter: str) -> str:
        known = (x for x in letter + unicodedata.normalize("NFD", letter) if x in alphabet.letters)
        return next(known, "")

    spelled: dict[str, float] = defaultdict(float)
    for word, frequency in frequencies.items():
        spelled["".join(map(plain, word))] += frequency
    spelled.pop("", None)
    emission = prior_emission([(rules, 1.0)], alphabet, np.ones((len(alphabet) + 1, 1, 1)))
    return emission.sample(alphabet.encode(Ragged.of(_draw(spelled, _SAMPLES, random))), random)


def _recased(words: Sequence[str], random: np.random.Generator) -> list[str]:
    cases = random.choice(3, len(words), p=[0.78, 0.15, 0.07]).tolist()
    changes = (str, str.capitalize, str.upper)
    return [changes[case](word) for case, word in zip(cases, words, strict=True)]
