"""Builds the rankers of one script's packs, and reads the labelled words that they learn from."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from deroman.models.channel.ranker import RANKER_FILE
from deroman.models.channel.tagger import TAGGER_FILE, Tagger
from deroman.models.language.similar import similar_entries
from deroman.models.language.word_table import Entries, WordTable, shares
from deroman.models.pack import Pack
from deroman.normalize.training.bundled.sources import Sources
from deroman.normalize.training.ranking import Lesson, lesson_of, train_rankers, vowel_letters
from deroman.normalize.training.writing import keyed

HELD_OUT = 10
"""Of a source of pairs, every row whose number this divides is left for measuring."""


def paired_words(sources: Sources, name: str) -> Entries:
    """From rows of author, text and reference whose two sides have as many words."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    letters = {*sources.script.letters, *sources.script.variants}
    for number, row in enumerate(sources.lines(name)[1:]):
        _, typed, native = (cell.lower().split() for cell in row.split("\t"))
        if number % HELD_OUT and len(typed) == len(native):
            for word, reading in zip(typed, native, strict=True):
                if word.isascii() and set(reading) <= letters:
                    counts[word][reading] += 1
    entries = {word: shares(dict(found.most_common())) for word, found in counts.items()}
    return keyed(entries, sources.script.long_letters)


def write_rankers(
    sources: Sources,
    packs: Sequence[Pack],
    tables: Mapping[str, Entries],
    rare: Mapping[str, Entries],
) -> None:
    """`packs` know only their `tables`, so that the `rare` words are as new to them as any."""
    is_vowel, script = vowel_letters(packs[0]), sources.script
    lessons: dict[str, Lesson] = {}
    for pack in packs:
        others = [entries for lang, entries in tables.items() if lang != pack.lang]
        pack.similar = WordTable.of(similar_entries(tables[pack.lang], others, script.alike))
        pack.tagger = Tagger.load(pack.folder / TAGGER_FILE) if script.tagger else None
        if rare[pack.lang]:
            lessons[pack.lang] = lesson_of(pack, rare[pack.lang], is_vowel, 1.0)
        for name, weight in script.packs[pack.lang].pairs.items():
            lessons[name] = lesson_of(pack, paired_words(sources, name), is_vowel, weight)
    *own, shared = train_rankers(list(lessons.values()), is_vowel)
    rankers = dict(zip(lessons, own, strict=True))
    for pack in packs:
        rankers.get(pack.lang, shared).save(pack.folder / RANKER_FILE)
