"""Choosing the posts to keep, and storing them before the checkpoint that covers them."""

import re
import time
from collections.abc import Callable
from itertools import compress

import pyarrow as pa

from deroman.crawler.checkpoints import Checkpoint
from deroman.crawler.posts import Post, posts_table
from deroman.crawler.seen import Seen
from deroman.crawler.state_store import CHECKPOINT, SEEN, StateStore
from deroman.normalize.text.links import without_links

# A kill costs at most this much fetching, which the next run repeats.
SAVE_POSTS = 20_000
SAVE_SECONDS = 5.0

Detector = Callable[[pa.Table], pa.Array]
"""From texts and their authors' ids and names to each post's language: null if not wanted."""

_WORD = re.compile(r"[A-Za-z]\S*")
_MIN_WORDS = 4


def _without(query: re.Pattern[str], text: str) -> str:
    """Every result holds the query, foreign ones too, so only a short post is judged by it."""
    rest = query.sub("", text)
    return rest if len(_WORD.findall(rest)) >= _MIN_WORDS else text


def _mostly_latin(text: str) -> bool:
    """The detector reads only Latin words, so it would pass a native post for one promo code."""
    if text.isascii():
        return True
    letters = list(filter(str.isalpha, without_links(text)))
    return 2 * sum(map(str.isascii, letters)) >= len(letters)


class ItemPipeline:
    def __init__(self, state: StateStore, detect: Detector) -> None:
        self.checkpoint = Checkpoint.model_validate_json(state.read(CHECKPOINT) or "{}")
        self.seen = Seen(state.read(SEEN) or b"")
        self.found = 0
        self.stored = 0
        self._state = state
        self._detect = detect
        self._waiting: list[pa.Table] = []
        self._saved_at = time.monotonic()

    def choose(self, posts: list[Post], horizon: int, query: str) -> list[Post]:
        """Those that are new, recent enough and romanized."""
        self.found += len(posts)
        recent = {post.id: post for post in posts if post.time is None or post.time >= horizon}
        new = [p for p in recent.values() if p.id not in self.seen and _mostly_latin(p.text)]
        if not new:
            return []
        word = re.compile(rf"\b{re.escape(query)}\b", re.IGNORECASE)
        columns = {"text": pa.array([_without(word, post.text) for post in new], pa.string())}
        for name in ("author", "author_name", "handle"):
            columns[name] = pa.array([getattr(post, name) for post in new], pa.string())
        languages = self._detect(pa.table(columns))
        return list(compress(new, languages.to_pylist()))

    def keep(self, posts: list[Post], found_by: dict[str, str]) -> None:
        if posts:
            self._waiting.append(posts_table(posts, found_by))
        for post in posts:
            self.seen.add(post.id)

    def save_if_due(self) -> None:
        late = time.monotonic() - self._saved_at >= SAVE_SECONDS
        if late or sum(map(len, self._waiting)) >= SAVE_POSTS:
            self.save()

    def save(self) -> None:
        # The order matters: whatever the later writes say was fetched is never fetched again.
        if self._waiting:
            posts = pa.concat_tables(self._waiting)
            self._state.add_posts(posts)
            self.stored += len(posts)
            self._waiting = []
            self._state.write(SEEN, self.seen.pack())
        self._state.write(CHECKPOINT, self.checkpoint.model_dump_json().encode())
        self._saved_at = time.monotonic()
