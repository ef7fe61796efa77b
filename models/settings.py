"""A pack's few numbers that are tuned rather than estimated. Scores are natural logarithms.

The defaults are the Russian pack's, except for what only a script without short vowels uses.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class SearchSettings:
    beam: int = 5  # hypotheses kept at each typed position
    beam_margin: float = 8.0  # how far below the best at its position a hypothesis may be
    byte_cost: float = 1.2  # the least that each typed byte still to be read is assumed to cost
    later_margin: float = 9.0  # how far below an earlier lexicon's best a later one is searched
    letters_beam: int = 3  # these four are the same for a letter model
    letters_beam_margin: float = 3.5
    letters_byte_cost: float = 1.7
    letters_margin: float = 1.0
    margin: float = 6.0  # how far below a word's best candidate another may be and be kept
    readings: int = 5  # most native candidates kept for a word


@dataclass(frozen=True)
class ScoringSettings:
    context: float = 0.6  # trust in the word model
    classes: float = 0.7  # and, as a share of that, in the model of word classes
    tagger: float = 0.6  # trust in the tagger
    ranker: float = 1.0  # and in the ranker, against the scores that it is given
    table: float = 1.0  # how far a table's reading stands above the best found by search
    table_floor: float = 0.0  # or at least this far from its frequency by rank
    over_latin: float = 1.0  # and from staying Latin, unless the foreign word is a frequent one
    similar: float = 0.0  # as `table`, for a reading that it has under a like spelling
    stem: float = 3.0  # for a reading that the table gives for the word after a proclitic
    article: float = 4.0  # for reading an article and the next word as one
    prefix: float = -1.5  # for an attached proclitic
    foreign_stem: float = 0.0  # and besides, if the rest of the word stays Latin
    phrase: float = -7.0  # the score of a set phrase
    loose_article: float = -3.0  # for an article before a word not known to take one
    unknown: float = 2.0  # added to readings that only the letter model knows
    latin: float = 2.0  # added to the score of staying Latin
    latin_rival: float = -2.0  # for a table's Latin reading that is not its first
    latin_cap: float = -9.0  # words more frequent than this are seldom borrowed on their own
    latin_damping: float = 0.4  # the share of that excess which needs a Latin neighbour
    into_latin: float = -4.5
    out_of_latin: float = -1.0
    within_latin: float = -1.0

    @property
    def lone_latin(self) -> float:
        """What one Latin word among native ones pays for the two switches."""
        return self.into_latin + self.out_of_latin


@dataclass(frozen=True)
class AdaptationSettings:
    corpus_strength: float = 1000.0  # the pack as Dirichlet counts for each letter
    corpus_floor: float = 0.25  # the least share of the pack's probability that a fit leaves
    author_strength: float = 10.0  # the corpus likewise
    author_latin_strength: float = 100.0  # and for how often words stay Latin


@dataclass(frozen=True)
class Settings:
    search: SearchSettings = SearchSettings()
    scoring: ScoringSettings = ScoringSettings()
    adaptation: AdaptationSettings = AdaptationSettings()

    def flat(self) -> dict[str, float]:
        """Every number by its name, as files list them."""
        return {name: x for group in asdict(self).values() for name, x in group.items()}

    def updated(self, values: Mapping[str, float]) -> "Settings":
        if unknown := values.keys() - self.flat().keys():
            raise KeyError(f"unknown settings: {', '.join(sorted(unknown))}")
        groups = (
            type(group)(**{k: type(x)(values.get(k, x)) for k, x in vars(group).items()})
            for group in vars(self).values()
        )
        return Settings(*groups)
