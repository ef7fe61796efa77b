"""Whatever happens to the inputs, a store has the rows that a plain model of it predicts."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from deroman.flows.run import Input
from deroman.flows.store import Store
from deroman.flows.store.forgetting import forget_author, forget_older
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.options import Options
from tests.flows.posts import rows

PEOPLE = ["vera", "gleb", "misha", "olya"]
TEXTS = ["da", "da", "net", "privet vsem", "kak dela"]


@dataclass
class Post:
    number: int
    person: str
    text: str
    time: datetime
    is_removed: bool = False


@dataclass
class Log:
    """A table without ids or times, a WhatsApp chat, or JSON Lines with ids for all."""

    kind: str
    path: Path
    posts: list[Post] = field(default_factory=list)
    first_shown: int = 0
    missing_bytes: int = 0
    text_column: str = "text"
    author_column: str = ""
    nickname: str = ""
    forgotten: set[str] = field(default_factory=set)
    is_settled: bool = False
    source: str | None = None

    def line(self, post):
        if self.kind == "csv":
            return f"{post.person},{post.text} zhe,{post.text}\n"
        if self.kind == "txt":
            return f"{post.time:%d/%m/%Y, %H:%M} - {post.person}: {post.text}\n"
        who = {"author": f"Sasha{self.nickname}", "author_id": post.person}
        when = {"id": post.number, "created_at": post.time.isoformat()}
        return json.dumps(when | who | {"text": post.text}) + "\n"

    def write(self):
        shown = self.posts[self.first_shown :]
        content = "name,other,text\n" * (self.kind == "csv") + "".join(map(self.line, shown))
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(content[: len(content) - self.missing_bytes])
        self.is_settled |= any(post.time.day > 12 for post in shown)

    def rows(self):
        for post in self.posts:
            post.is_removed |= post.person in self.forgotten and self.has_authors
            text = post.text + " zhe" * (self.text_column == "other")
            is_cut = self.missing_bytes and post is self.posts[-1]
            if is_cut and self.text_column == "text":
                text = text[: 1 - self.missing_bytes]
            has_time = self.kind == "jsonl" or (self.kind == "txt" and self.is_settled)
            if not post.is_removed and not (is_cut and self.kind == "jsonl"):
                author = post.person if self.has_authors else None
                yield self.source, author, post.time if has_time else None, text

    @property
    def has_authors(self):
        return self.kind != "csv" or bool(self.author_column)


class History:
    def __init__(self, seed, folder, run_on):
        self.draw, self.folder, self.run_on = random.Random(seed), folder, run_on
        self.store, self.numbers = Store(folder / "store"), count()
        self.logs, self.rotated = [], []

    def new_path(self, kind):
        return self.folder / str(next(self.numbers)) / f"{self.draw.choice('ab')}.{kind}"

    def add_posts(self, log, texts):
        for text in texts:
            start = datetime(2024, 1, 11, 9, next(self.numbers) % 60, tzinfo=UTC)
            start += timedelta(hours=len(self.logs))
            time = log.posts[-1].time if log.posts else start
            time += timedelta(days=self.draw.choice([0, 0, 1]))
            log.posts.append(Post(len(log.posts), self.draw.choice(PEOPLE), text, time))

    def unique_texts(self, count):
        return [f"nomer {next(self.numbers)}" for _ in range(count)]

    def read(self, log, **settings):
        log.write()
        options = ReadOptions()
        if log.kind == "csv":
            options = ReadOptions(None, log.text_column, log.author_column)
        summary = self.run_on(Input(log.path, None, Options("ru"), options), **settings)
        assert not summary.failed
        assert summary.read == summary.written + summary.repeated + summary.set_aside
        known = [file for file in self.store.manifest().files if file.path == str(log.path)]
        log.source = log.source or known[-1].source

    def create(self, _):
        kind = self.draw.choice(["csv", "txt", "jsonl"])
        self.logs.append(log := Log(kind, self.new_path(kind)))
        self.add_posts(log, self.unique_texts(2) + self.draw.choices(TEXTS, k=2))
        self.read(log)
        assert [other.source for other in self.logs].count(log.source) == 1

    def grow(self, log):
        log.missing_bytes = 0
        self.add_posts(log, self.draw.choices(TEXTS, k=self.draw.randint(0, 3)))
        self.read(log)

    def write_half_a_line(self, log):
        self.add_posts(log, ["privet vsem"])
        log.missing_bytes = 6
        self.read(log)
        self.check()
        self.grow(log)

    def rename(self, log):
        old, log.path = log.path, self.new_path(log.kind)
        log.path.parent.mkdir()
        old.rename(log.path)
        self.grow(log)

    def export_again(self, log):
        """Under a new name, and without its oldest posts."""
        log.path, log.nickname = self.new_path(log.kind), str(next(self.numbers))
        days = [n for n, post in enumerate(log.posts) if post.time != log.posts[n - 1].time]
        log.first_shown = self.draw.choice([n for n in days if n > log.first_shown] or [0])
        log.first_shown *= log.is_settled or log.kind == "jsonl"
        self.grow(log)

    def rotate(self, log):
        """The file starts afresh, and may say again what it has said before."""
        kept = Log("csv", log.path, log.posts, text_column=log.text_column, source=log.source)
        kept.author_column, kept.forgotten, log.posts = log.author_column, log.forgotten, []
        self.rotated.append(kept)
        self.add_posts(log, self.unique_texts(2) + self.draw.choices(TEXTS, k=1))
        self.read(log)

    def reinterpret(self, log):
        if log.forgotten or self.draw.random() < 0.7:
            log.author_column = "" if log.author_column else "name"
        else:
            log.text_column = "other" if log.text_column == "text" else "text"
        self.read(log, rebuild=self.draw.random() < 0.5)

    def forget(self, log):
        if authors := sorted({author for _, author, *_ in log.rows() if author}):
            log.forgotten.add(person := self.draw.choice(authors))
            forget_author(self.store, person.upper(), log.source)

    def forget_all_so_far(self, log):
        if log.text_column == "text":
            forget_older(self.store, log.source, 0)
            for some in (log, *self.rotated):
                for post in some.posts if some.source == log.source else ():
                    post.is_removed = True
            log.forgotten.add("nobody")  # its text column stays

    def rebuild(self, _):
        self.run_on(rebuild=True)

    def check(self):
        found = rows(self.store.root)
        expected = Counter(row for log in self.logs + self.rotated for row in log.rows())
        assert (
            Counter((r["source"], r["author"], r["created_at"], r["text"]) for r in found)
            == expected
        )
        assert len({(row["source"], row["id"]) for row in found}) == len(found)
        assert len({row["key"] for row in rows(self.store.root, "raw")}) == len(found)

    def play(self, steps):
        self.create(None)
        for _ in range(steps):
            log = self.draw.choice(self.logs)
            moves = [self.create, self.grow, self.write_half_a_line, self.rename, self.forget]
            if log.kind == "csv":
                moves += [self.rotate, self.reinterpret, self.reinterpret, self.forget_all_so_far]
            else:
                moves += [self.export_again]
            move = self.draw.choice([*moves, self.rebuild])
            print(move.__name__, log.path.relative_to(self.folder))  # shown if it fails
            move(log)
            self.check()


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 8))]
)
def test_any_history_leaves_the_rows_of_the_model(seed, tmp_path, run_on, inline):
    History(seed, tmp_path, run_on).play(15)
