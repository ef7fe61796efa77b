"""How each letter is typed: in the pack, in the store's posts, and by each author."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.publish.dataset.authors import of_letters
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.flows.store import Store
from deroman.flows.store.layout import HABITS
from deroman.models.arrays.ragged import Array
from deroman.models.pack import Pack

SPELLINGS_A_LETTER = 5
MAX_LETTERS = 8
MAX_AUTHORS = 24

_MIN_STYLE_SHARE = 0.1
_MIN_SPELLING_SHARE = 0.005
_MIN_USES = 0.5
"""Counts are expected values, so a letter that was never written may have a small one."""
_MIN_HABIT_SHARE = 0.01
_MAX_COMPARED = 4000


@dataclass(frozen=True)
class Letter:
    native: str
    uses: float
    typed: list[str]
    prior: list[float | None]
    learned: list[float]


@dataclass(frozen=True)
class Habit:
    """A letter that authors type in different ways."""

    native: str
    authors: dict[str, int]
    """For each spelling, how many authors use it more than any other."""
    usual: list[tuple[str, float]]
    """Each author's commonest spelling, and its share: 0 if they never wrote the letter."""


@dataclass(frozen=True)
class Differences:
    habits: list[Habit]
    authors: list[str]


def _of_letters(counts: pa.Table, lang: str) -> pa.Table:
    return of_letters(counts.filter(pc.equal(counts["lang"], lang)))


def letters(counts: pa.Table, lang: str, pack: Pack | None) -> dict[str, list[Letter]]:
    """For each style that is in real use. Without the pack, priors are None."""
    seen: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    totals: Counter[str] = Counter()
    for row in _of_letters(counts, lang).to_pylist():
        seen[row["style"]][row["native"]][row["typed"]] += row["count"]
        totals[row["style"]] += row["count"]
    found = {}
    for style, total in totals.most_common():
        if total >= _MIN_STYLE_SHARE * totals.total():
            priors: dict[str, dict[str, float]] = defaultdict(dict)
            for row in pack.spellings(style).to_pylist() if pack and style in pack.styles else ():
                priors[row["native"]][row["typed"]] = row["probability"]
            found[style] = [
                _letter(native, typings, priors.get(native))
                for native, typings in sorted(seen[style].items())
                if typings.total() >= _MIN_USES
            ]
    return {style: rows for style, rows in found.items() if rows}


def _letter(native: str, seen: Counter[str], prior: Mapping[str, float] | None) -> Letter:
    uses = seen.total()
    peak = {
        t: max(seen[t] / uses, (prior or {}).get(t, 0)) for t in sorted({*seen, *(prior or ())})
    }
    ranked = sorted(peak, key=lambda typed: -peak[typed])[:SPELLINGS_A_LETTER]
    typed = [typed for typed in ranked if peak[typed] >= _MIN_SPELLING_SHARE]
    priors = [prior.get(t, 0) if prior else None for t in typed]
    return Letter(native, uses, typed, priors, [seen[t] / uses for t in typed])


def read_habits(store: Store, parts: Sequence[str], lang: str, pseudonyms: Pseudonyms) -> pa.Table:
    """The counts of the most active authors in these parts, under their pseudonyms."""
    tables = []
    for part in parts:
        habits = store.read_table(f"{HABITS}/{part}")
        habits = habits.filter(pc.equal(habits["lang"], lang))
        uses = habits.group_by("author", use_threads=False).aggregate([("count", "sum")])
        active = uses.sort_by([("count_sum", "descending")])[: _MAX_COMPARED // len(parts)]
        tables.append(
            _of_letters(habits.filter(pc.is_in(habits["author"], active["author"])), lang)
        )
    habits = pa.concat_tables(tables)
    return habits.set_column(1, "author", pseudonyms.authors(habits))


def differences(habits: pa.Table) -> Differences | None:
    """The letters on which authors agree least, and what the most active authors do there.

    Only the commonest style counts: a writer in another differs on every letter.
    """
    styles = habits.group_by("style").aggregate([("count", "sum")]).sort_by("count_sum")
    habits = habits.filter(pc.is_in(habits["style"], styles["style"][-1:]))
    names = habits["author"].unique().sort()
    uses = np.zeros(len(names))
    found = []
    for native in habits["native"].unique().sort().to_pylist():
        rows = habits.filter(pc.equal(habits["native"], native))
        spellings = rows["typed"].unique().sort()
        counts = np.zeros((len(names), len(spellings)))
        places = pc.index_in(rows["author"], names), pc.index_in(rows["typed"], spellings)
        np.add.at(counts, tuple(p.to_numpy() for p in places), rows["count"].to_numpy())
        totals = counts.sum(axis=1)
        uses += totals
        favourites = counts[totals >= _MIN_USES].argmax(axis=1)
        fans = np.bincount(favourites, minlength=len(spellings))
        top = np.argsort(-fans, kind="stable")[:3]
        top = top[(fans[top] > 0) & (fans[top] >= _MIN_HABIT_SHARE * fans.sum())]
        # Leaving a letter out depends more on the word than on its writer.
        if len(typed := [t for t in top if spellings[t].as_py()]) > 1:
            shares = counts.max(axis=1) / np.where(totals >= _MIN_USES, totals, np.inf)
            usual = zip(spellings.take(counts.argmax(axis=1)).to_pylist(), shares, strict=True)
            habit = Habit(native, {spellings[t].as_py(): int(fans[t]) for t in top}, list(usual))
            found.append((_disagreement(counts[:, typed]), habit))
    if not found:
        return None
    chosen = [habit for _, habit in sorted(found, key=lambda item: -item[0])[:MAX_LETTERS]]
    seen = [a for a in np.argsort(-uses, kind="stable") if any(h.usual[a][1] for h in chosen)]
    # Authors with like habits end up next to each other.
    active = sorted(seen[:MAX_AUTHORS], key=lambda author: [h.usual[author][0] for h in chosen])
    chosen = [replace(habit, usual=[habit.usual[author] for author in active]) for habit in chosen]
    return Differences(chosen, names.take(active).to_pylist())


def _disagreement(counts: Array) -> float:
    """How far authors' spellings are from everyone's, beyond what chance would give."""
    counts = counts[counts.sum(axis=1) >= _MIN_USES / 2]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chance = (len(counts) - 1) * (counts.shape[1] - 1)
    chi_squared = np.sum((counts - expected) ** 2 / np.maximum(expected, 1e-9))
    return float((chi_squared - chance) / (counts.sum() + 10))
