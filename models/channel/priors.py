"""Prior files: which spellings of each letter to expect before any text is seen.

A row is a letter, its spellings and optionally a context, separated by tabs. The format is
described in docs/training.md.
"""

import math
import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deroman.models.arrays.files import read_lines
from deroman.models.arrays.ragged import Array
from deroman.models.channel.emission import LONGEST_SPELLING, Emission, normalized
from deroman.models.errors import DeromanError
from deroman.models.language.alphabet import Alphabet

PRIORS = Path(__file__).parents[1] / "data" / "priors"
PRIOR_KINDS = ("phonetic", "visual", "combined", "uniform")
NOTHING = "∅"
GAP = "+"
DOUBLED = "doubled"
_LONGEST_DOUBLED = 4
_ADDED = 0.5  # the weight of a letter's added spellings, against all that it had
_CONTEXT = re.compile(r"(?P<last>last)? ?(?:after (?P<after>\S+))?")
_WEIGHTED = re.compile(r"(?P<typed>.+)=(?P<weight>[\d.]+(e-?\d+)?)")


class Rule(NamedTuple):
    """A weight for one spelling. One with a context replaces the weight without, there."""

    native: str
    typed: str
    weight: float
    after: str = ""  # letters, and ^ for the start of the word
    last: bool = False


def read_prior(path: Path) -> list[Rule]:
    rules: list[Rule] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                rules += parse_row(line.strip())
            except ValueError as error:
                raise DeromanError(f"{path}, line {number}: {error}") from error
    if not rules:
        raise DeromanError(f"{path}: holds no spellings")
    doubling = sum(rule.weight for rule in rules if rule.native == DOUBLED)
    rules = [rule for rule in rules if rule.native != DOUBLED]
    return rules + list(_doubled(rules, doubling))


def parse_row(line: str) -> Iterator[Rule]:
    native, *rest = line.split(maxsplit=1)
    spellings, context = re.split(r"\t(?=last\b|after )|$", "".join(rest), maxsplit=1)
    where = _CONTEXT.fullmatch(context.strip())
    if not spellings or not where:
        raise ValueError("expected a letter, its spellings and optionally `last` or `after ...`")
    if native == DOUBLED:
        yield Rule(native, "", float(spellings))
        return
    for item in spellings.split():
        weighted = _WEIGHTED.fullmatch(item)
        typed, weight = (weighted["typed"], float(weighted["weight"])) if weighted else (item, 1.0)
        if len(typed) > LONGEST_SPELLING or not 0 < weight < math.inf:
            raise ValueError(f"{item}: at most {LONGEST_SPELLING} characters, weighing above 0")
        typed = typed.replace(NOTHING, "")
        yield Rule(native.lower(), typed, weight, where["after"] or "", bool(where["last"]))


def _doubled(rules: Sequence[Rule], share: float) -> Iterator[Rule]:
    """A script may write a long consonant once where people type it twice: ll, ssh, shsh."""
    for rule in rules:
        if share and rule.native != GAP and rule.typed[:1] not in "aeiouéèàê" and rule.weight >= 2:
            for typed in sorted({rule.typed * 2, rule.typed[0] + rule.typed}):
                if len(typed) <= _LONGEST_DOUBLED:
                    yield rule._replace(typed=typed, weight=rule.weight * share / len(rule.typed))


def bundled_priors(kind: str, alphabet: Alphabet) -> list[tuple[list[Rule], float]]:
    """Our priors of a kind, with their shares, if we have any for most of the alphabet."""
    shares = {"phonetic": 1.0, "visual": 0.1} if kind == "combined" else {kind: 1.0}
    for path in sorted(PRIORS.glob("*-phonetic.tsv")):
        named = {rule.native for rule in read_prior(path)}
        if kind != "uniform" and len(named & set(alphabet.letters)) > 0.7 * len(alphabet):
            files = (PRIORS / path.name.replace("phonetic", part) for part in shares)
            return list(zip(map(read_prior, files), shares.values(), strict=True))
    return []


def styled(rules: Iterable[Rule], cased: bool, visual: bool) -> list[Rule]:
    """Rules in the case that a style's keys have. Only shapes depend on case; sounds take any."""
    cases = (
        [(str.lower, 0.8), (str.capitalize, 0.1), (str.upper, 0.1)] if cased else [(str.lower, 1.0)]
    )
    if cased and visual:
        return list(rules)
    return [
        rule._replace(typed=case(rule.typed), weight=rule.weight * share)
        for rule in rules
        for case, share in cases
    ]


def prior_emission(
    priors: Sequence[tuple[Sequence[Rule], float]], alphabet: Alphabet, usage: Array
) -> Emission:
    """Mix priors by their shares. A letter that none of them names may be any Latin letter.

    `usage[letter, previous letter, last]` says how often text has each letter in each place.
    """
    size = len(alphabet) + 1
    mixed: dict[tuple[int, str], Array] = defaultdict(lambda: np.zeros((size, 2)))
    for rules, share in priors:
        for event, probability in _probabilities(rules, alphabet).items():
            mixed[event] += share * probability
    for number in set(range(1, size)) - {number for number, _ in mixed}:
        mixed.update({(number, typed): np.ones((size, 2)) for typed in string.ascii_lowercase})
    mixed.setdefault((0, ""), np.ones((size, 2)))
    events = sorted(mixed, key=lambda event: (event[0] == 0, event))
    letter = np.array([number for number, _ in events], np.uint8)
    table = normalized(np.stack([mixed[event] for event in events]) + 1e-12, letter)
    base = normalized((table * (usage + 1e-9)[letter]).sum(axis=(1, 2)), letter)
    return Emission([typed for _, typed in events], letter, *_in_every_context(table, letter), base)


def with_rules(
    emission: Emission, rules: Sequence[Rule], alphabet: Alphabet, usage: Array
) -> Emission:
    """Add spellings to a model, which keeps all of its own. `usage` is as for `prior_emission`."""
    added = _probabilities(rules, alphabet)
    own = list(zip(emission.letter.tolist(), emission.typed, strict=True))
    events = sorted({*own, *added}, key=lambda event: (event[0] == 0, event))
    letter = np.array([number for number, _ in events], np.uint8)
    size, spellings = len(alphabet) + 1, np.count_nonzero(letter)
    table = _ADDED * np.stack([added.get(event, np.zeros((size, 2))) for event in events])
    places = (usage + 1e-9) / (usage + 1e-9).sum(axis=(1, 2), keepdims=True)
    base = (table * places[letter]).sum(axis=(1, 2))
    spelling, insertion = _in_every_context(table, letter)
    rows = np.array([events.index(event) for event in own])
    base[rows] += emission.base
    spelling[rows[rows < spellings]] += emission.spelling
    insertion[rows[rows >= spellings] - spellings] += emission.insertion
    tables = normalized(spelling, letter[:spellings]), normalized(insertion, letter[spellings:])
    return Emission([typed for _, typed in events], letter, *tables, normalized(base, letter))


def _in_every_context(table: Array, letter: Array) -> tuple[Array, Array]:
    """An emission model's two tables, from one by event, previous letter and being last."""
    next_is_end = (np.arange(table.shape[1]) == 0).astype(int)
    spelling = table[letter > 0][:, :, None, :].repeat(2, axis=2)
    return spelling, table[letter == 0][:, :, next_is_end, None].repeat(2, axis=3)


def _probabilities(rules: Sequence[Rule], alphabet: Alphabet) -> dict[tuple[int, str], Array]:
    """Each event's probability by previous letter and by whether the letter is last."""
    places = "^" + alphabet.letters
    summed: dict[tuple[str, str, str, bool], float] = defaultdict(float)
    for rule in _letter_by_letter([*rules, *_accented(rules, alphabet)], alphabet):
        summed[rule.native, rule.typed, rule.after, rule.last] += rule.weight
    weights: dict[tuple[int, str], Array] = defaultdict(lambda: np.zeros((len(places), 2)))
    for key in sorted(summed, key=lambda key: bool(key[2]) + key[3]):
        native, typed, after, last = key
        rows = [at for at, place in enumerate(places) if place in after or not after]
        number = 0 if native == GAP else alphabet.number(native)
        weights[number, typed][rows, int(last) :] = summed[key]
    if not weights:
        return {}
    letter = np.array([number for number, _ in weights])
    return dict(zip(weights, normalized(np.stack(list(weights.values())), letter), strict=True))


def _accented(rules: Sequence[Rule], alphabet: Alphabet) -> Iterator[Rule]:
    """An accented letter that has no row is typed like its plain letter, also last in a group."""
    for letter in sorted(set(alphabet.letters) - {rule.native for rule in rules}):
        plain = unicodedata.normalize("NFD", letter)[0]
        for rule in rules:
            if letter != plain and rule.native[-1] == plain:
                yield rule._replace(native=rule.native[:-1] + letter)


def _letter_by_letter(rules: Sequence[Rule], alphabet: Alphabet) -> Iterator[Rule]:
    """A group such as ου → u becomes ο → nothing, and υ → u after ο.

    A spelling can depend on the letter before, but not on the next: ο → u would hold anywhere.
    """
    totals: dict[str, float] = defaultdict(float)
    for rule in rules:
        totals[rule.native] += rule.weight * (not rule.after and not rule.last)
    for rule in rules:
        if rule.native != GAP and not set(rule.native) <= set(alphabet.letters):
            continue
        if len(rule.native) == 1:
            yield rule
            continue
        share = rule.weight / max(totals[rule.native], rule.weight)
        first = rule.native[0]
        yield rule._replace(native=first, typed="", weight=0.15 * share * (totals[first] or 1))
        for at, letter in enumerate(rule.native[1:], 1):
            typed = rule.typed if at == len(rule.native) - 1 else ""
            yield Rule(letter, typed, share * (totals[letter] or 1), after=rule.native[at - 1])
