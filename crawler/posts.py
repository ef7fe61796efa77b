"""What a spider finds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import pyarrow as pa

from deroman.crawler.checkpoints import Window
from deroman.normalize.formats.posts import POSTS

INBOX_POSTS = pa.schema([*POSTS, ("author_name", pa.string()), ("handle", pa.string())])

_to_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(slots=True)
class Post:
    id: str
    author: str | None
    """The account's stable id, or its name where the service shows no id."""
    time: int | None
    """Unix seconds."""
    text: str
    url: str | None
    account: str | None = None
    """What the service wants in order to list the author's other posts."""
    author_name: str | None = None
    handle: str | None = None


@dataclass
class Page:
    posts: list[Post]
    rest: Window | None
    """What is left of the window, or None at its end."""
    newest: tuple[int, ...] = ()
    threads: list[str] = field(default_factory=list)
    """Threads with more replies than the page showed."""
    gap: Window | None = None
    """A newer part of the window that was passed over, for a later run to read."""
    postponed: bool = False
    """The rest is left to a later run, as after a search that found nothing and may be down."""


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def posts_table(posts: Sequence[Post], found_by: dict[str, str]) -> pa.Table:
    columns = {
        "id": [post.id for post in posts],
        "author": [post.author for post in posts],
        "created_at": [None if post.time is None else post.time * 10**6 for post in posts],
        "text": [post.text for post in posts],
        "extra": [_to_json({"url": post.url} | found_by) for post in posts],
        "author_name": [post.author_name for post in posts],
        "handle": [post.handle for post in posts],
    }
    return pa.table(columns, schema=INBOX_POSTS)
