"""Which decoder reads each post: a pack's, one with its writer's own alphabet, or none."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deroman.models.arrays.ragged import Array
from deroman.models.channel.schools import Event
from deroman.normalize.adaptation.alphabets import screening
from deroman.normalize.adaptation.alphabets.decoders import own_decoder
from deroman.normalize.adaptation.count_index import post_keys
from deroman.normalize.adaptation.history import History
from deroman.normalize.decoding.decoder import Decoder, Words
from deroman.normalize.langid.chooser import NO_WORDS, Detected
from deroman.normalize.text.batch import Batch, Writers

if TYPE_CHECKING:
    from deroman.normalize.engine import Engine

_CLEARLY_BETTER = (
    3.0  # a writer's post leaves their alphabet for another reading with more evidence
)
_FOREIGN = 0.2  # or for none, if each word has less than this


class Group(NamedTuple):
    """The posts that one decoder reads, sorted by author."""

    choice: int
    decoder: Decoder
    posts: Array
    author: Array
    words: Words

    def select(self, wanted: Array) -> "Group":
        if wanted.all():
            return self
        posts, author = self.posts[wanted], self.author[wanted]
        return self._replace(posts=posts, author=author, words=self.words.select(wanted))


class Router:
    def __init__(
        self, engine: "Engine", batch: Batch, writers: Writers, history: History, corpus: Array
    ) -> None:
        """`corpus` counts earlier posts as `post_keys` lists them."""
        self._engine, self._batch, self._writers, self._history = engine, batch, writers, history
        size, chooser = batch.text.size, engine.chooser
        self._detected: Detected | None = None
        self._guess, asked = np.zeros(size, np.int64), np.ones(size, bool)
        if chooser:
            known = chooser.known(corpus, history.by_writer(post_keys(engine.choices)))
            self._detected = chooser.detect(batch)
            self._guess, asked = chooser.guess(self._detected, writers, known)
        present = np.bincount(self._guess[asked]).nonzero()[0].tolist()
        self._asked = [self._look_up(x, (asked & (self._guess == x)).nonzero()[0]) for x in present]
        self._evidence, self.choice = np.zeros(size), self._guess.copy()
        """For each post an index into the engine's choices, their number for none, or NO_WORDS."""
        for group in self._asked:
            self._evidence[group.posts] = group.words.evidence()
        if chooser and self._detected:
            ours = chooser.confirm(
                self._detected, self._guess, self._evidence, asked, writers, known
            )
            self.choice[~ours] = len(engine.choices)
            self.choice[self._detected.words == 0] = NO_WORDS

    def _look_up(self, choice: int, posts: Array) -> Group:
        decoder, author = self._engine.decoder(choice), self._writers.author
        posts = posts[author[posts].argsort(kind="stable")]
        alone = decoder.lone_sign_users(self._batch, posts, author, self._history)
        return Group(
            choice, decoder, posts, author[posts], decoder.look_up(self._batch, posts, alone)
        )

    def groups(self, own: list[Group]) -> list[Group]:
        """The packs' groups, without the posts that `own` groups took, and then those."""
        free = self.choice.copy()
        for group in own:
            free[group.posts] = NO_WORDS
        groups = [group.select(free[group.posts] == group.choice) for group in self._asked]
        return [group for group in (*groups, *own) if len(group.posts)]

    def own_groups(self, among: Array) -> list[Group]:
        """A group for each writer of the posts `among` who turns out to have an alphabet."""
        known, writer = self._history.alphabets, self._writers.writer
        order = among[writer[among].argsort(kind="stable")]
        suspects = screening.suspects(self._batch, writer, order, self._asked, self._detected)
        if not known and not suspects:
            return []
        ordered, groups = writer[order], []
        for who in sorted({*known, *suspects}):
            posts = order[ordered.searchsorted(who) : ordered.searchsorted(who, "right")]
            if len(posts) and (group := self._own_group(who, posts, known.get(who))):
                groups.append(group)
        return groups

    def _own_group(
        self, who: int, posts: Array, known: tuple[str, dict[Event, float]] | None
    ) -> Group | None:
        texts, is_author = self._batch.texts(posts), who >= self._writers.sources
        lengths = self._batch.text.lengths[posts]
        likely = np.bincount(self._guess[posts], lengths, len(self._engine.choices))
        found = own_decoder(self._engine, texts, likely, known, is_author)
        if not found:
            return None
        choice, decoder = found
        everyone = np.ones(len(posts), bool)
        words = decoder.look_up(Batch.of(texts, decoder.signs), np.arange(len(posts)), everyone)
        is_ours = (self.choice[posts] >= 0) & (self.choice[posts] < len(self._engine.choices))
        rival = np.where(
            is_ours, self._evidence[posts] - _CLEARLY_BETTER, _FOREIGN * np.diff(words.tokens.first)
        )
        author = np.full(len(posts), who, np.int32)
        group = Group(choice, decoder.without_search(), posts, author, words)
        evidence = words.evidence()
        if not known and evidence.sum() < self._evidence[posts][is_ours].sum():
            return None  # another style reads them better
        return group.select(evidence > rival)
