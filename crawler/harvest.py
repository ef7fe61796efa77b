"""Choosing the posts to keep, and storing them before the checkpoint that covers them."""

import re
import time
from collections.abc import Callable
from itertools import compress

import pyarrow as pa
import pyarrow.compute as pc

from deroman.crawler.checkpoints import Checkpoint
from deroman.crawler.posts import Post, posts_table
from deroman.crawler.seen import Seen
from deroman.crawler.shelf import CHECKPOINT, SEEN, Shelf

# A kill costs at most this much fetching, which the next run repeats.
SAVE_POSTS = 20_000
SAVE_SECONDS = 5.0

Detector = Callable[[pa.Array, pa.Array], pa.Array]
"""From texts and authors to each post's language: null where it is not wanted."""


def _without(query: str, texts: pa.Array) -> pa.Array:
    """Every result holds the query, foreign ones too, so only a short post is judged by it."""
    rest = pc.replace_substring_regex(texts, rf"(?i)\b{re.escape(query)}\b", "")
    return pc.if_else(pc.match_substring_regex(rest, r"(?:\pL\S*\s\PL*){3}\pL"), rest, texts)


def _mostly_latin(texts: pa.Array) -> pa.Array:
    """The detector reads only Latin words, so it would pass a native post for one promo code."""
    words = pc.replace_substring_regex(texts, r"\S*://\S+|[@#]\S+|\[\w+\|[^\]]*\]", "")
    latin, other = (
        pc.utf8_length(pc.replace_substring_regex(words, rest, ""))
        for rest in (r"\P{Latin}+", r"[\PL\p{Latin}]+")
    )
    return pc.greater_equal(latin, other)


class Harvest:
    def __init__(self, shelf: Shelf, detect: Detector) -> None:
        self.checkpoint = Checkpoint.model_validate_json(shelf.read(CHECKPOINT) or "{}")
        self.seen = Seen(shelf.read(SEEN) or b"")
        self.found = 0
        self.stored = 0
        self._shelf = shelf
        self._detect = detect
        self._waiting: list[pa.Table] = []
        self._saved_at = time.monotonic()

    def choose(self, posts: list[Post], horizon: int, query: str) -> list[Post]:
        """Those that are new, recent enough and romanized."""
        self.found += len(posts)
        new = {
            post.id: post
            for post in posts
            if (post.time is None or post.time >= horizon) and post.id not in self.seen
        }.values()
        if not new:
            return []
        texts = pa.array([post.text for post in new], pa.string())
        authors = pa.array([post.author for post in new], pa.string())
        languages = self._detect(_without(query, texts), authors)
        return list(compress(new, pc.and_(languages.is_valid(), _mostly_latin(texts)).to_pylist()))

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
            self._shelf.add_posts(posts)
            self.stored += len(posts)
            self._waiting = []
            self._shelf.write(SEEN, self.seen.pack())
        self._shelf.write(CHECKPOINT, self.checkpoint.model_dump_json().encode())
        self._saved_at = time.monotonic()
