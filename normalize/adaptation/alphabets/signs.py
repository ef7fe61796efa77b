"""What counts as a letter for one writer: punctuation may, if it stands inside their words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from deroman.models.arrays.ragged import Ragged
from deroman.models.channel.schools import Event
from deroman.normalize.text.batch import Batch
from deroman.normalize.text.tokenizer import Tokenizer

PUNCTUATION = ".,!?:;()\"'-/…«»“”„‘’–—"
"""Marks that ordinary text has at the edges of words."""
_MARK = r"(?:[^\w\s\u0300-\u036f\u2100-\U0010ffff]|_)"
_BESIDE_LETTER = re.compile(rf"(?<=[a-z]){_MARK}+|{_MARK}+(?=[a-z])", re.IGNORECASE)
_INSIDE = re.compile(rf"(?<=[a-z\d]){_MARK}{{1,3}}(?=[a-z])", re.IGNORECASE)
_MAX_WORDS = 500
_MAX_SEQUENCES = 20


def possible_signs(text: str) -> set[str]:
    text = re.sub(r"\S+://\S+", " ", text)
    beside = Counter("".join(_BESIDE_LETTER.findall(text)))
    inside = Counter("".join(_INSIDE.findall(text)))
    return {
        mark
        for mark, count in beside.items()
        if inside[mark] >= max(2, count / 10) or mark not in PUNCTUATION + "@#"
    } - {"'"}


def signs_of(counts: Mapping[Event, float]) -> Counter[str]:
    """How often each mark and digit was counted as a letter, or part of one."""
    uses: Counter[str] = Counter()
    for (letter, typed), count in counts.items():
        if not letter.startswith("<"):
            for sign in set(re.findall(rf"{_MARK}|\d", typed)) - {"'"}:
                uses[sign] += count  # type: ignore[assignment]
    return uses


def learned_signs(counts: Mapping[Event, float], words: Iterable[str]) -> set[str]:
    """The marks and digits that were letters in most of the `words` that hold them."""
    holding = Counter(sign for word in words for sign in set(re.findall(rf"{_MARK}|\d", word)))
    signs = {
        sign
        for sign, count in signs_of(counts).items()
        if count > max(0.4 * holding[sign], 2.5 if sign in PUNCTUATION else 0.5)
    }
    # One who has any such sign may have another for a rare letter, which no other word confirms.
    rare = {sign for sign, count in holding.items() if count < 3 and sign not in PUNCTUATION}
    return signs | rare if any(not sign.isdigit() for sign in signs) else signs


def distinct_words(texts: Ragged, signs: Iterable[str], long_letters: str) -> Counter[str]:
    """The writer's commonest words, with `signs` as letters."""
    batch = Batch.of(texts, "".join(signs))
    tokenizer = Tokenizer("0123456789", signs, long_letters=long_letters)
    tokens = tokenizer.split(batch, np.arange(texts.size))
    keys = tokenizer.folding.keys(batch.visible, tokens.start, tokens.end).to_list()
    return Counter(dict(Counter(key for key in keys if len(key) < 25).most_common(_MAX_WORDS)))


def digraphs(text: str) -> set[str]:
    """Pairs that one of their characters seldom goes without."""
    characters, pairs = Counter(text), Counter(map(str.__add__, text, text[1:]))
    return {
        pair
        for pair, count in pairs.items()
        if count > 1
        and " " not in pair
        and count * pair.count(pair[0]) > 0.35 * min(characters[c] for c in pair)
    }


def sequences(text: str, unexplained: list[str]) -> set[str]:
    """Runs of two to five characters that recur in the unexplained words, and little elsewhere."""
    runs = Counter(
        run
        for word in unexplained
        for run in sorted(
            {word[at : at + n] for n in range(2, 6) for at in range(len(word) - n + 1)}
        )
    )
    characters = Counter(text)

    def promise(run: str) -> float:
        return float(runs[run] ** 2.5 / text.count(run) / min(characters[c] for c in run) ** 0.5)

    recurring = [run for run, count in runs.most_common(300) if count >= min(len(run), 3)]
    return set(sorted(recurring, key=promise, reverse=True)[:_MAX_SEQUENCES])
