"""The store's table of contents."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel

from deroman.flows.store.layout import FORMAT, part_name
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.options import Options


@dataclass
class Tally:
    """What became of the records read. The first count is the sum of the next three."""

    read: int = 0
    written: int = 0
    repeated: int = 0
    set_aside: int = 0
    unwanted: int = 0
    """Those of `set_aside` that are by a forgotten author, or older than their source keeps."""
    updated: int = 0
    """Those of `repeated` that replaced their row: it had another time, author or text."""
    superseded: int = 0
    """Rows that were removed because their file now reads otherwise, as a half-written line."""

    def add(self, other: "Tally") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


@dataclass
class Part:
    """A bounded stretch of one shard. Its normalized rows are the first of its raw rows."""

    shard: int
    number: int
    rows: int = 0
    text_bytes: int = 0
    converted_rows: int = 0
    converted_bytes: int = 0
    packs: dict[str, int] = field(default_factory=dict)
    """Normalized rows by pack version."""
    sources: dict[str, int] = field(default_factory=dict)
    """Raw rows by source."""

    @property
    def name(self) -> str:
        return part_name(self.shard, self.number)


@dataclass
class KnownInput:
    """A file, a folder or a source's inbox. Raw rows name theirs by its place in the list."""

    source: str
    path: str | None
    """None for the inbox."""
    options: int
    """A place in `Manifest.options`."""
    read_options: ReadOptions = field(default_factory=ReadOptions)


@dataclass
class KnownFile:
    """A file as it was last read. Raw rows name theirs by its place in the list.

    It keeps its entry while it is renamed or grows at its end. Any other change makes a new one.
    """

    source: str
    input: int
    log: int
    """Equal for versions of one file, and for overlapping exports of one chat."""
    path: str | None = None
    """None once other content has taken the path, and for posts whose file is not known."""
    stamp: str = ""
    size: int = 0
    digest: str = ""
    """Of the first and last of those bytes. Empty if store format 1 read them."""
    posts: int = 0
    first: int = 0
    last: int = 0
    ending: int = 0
    """Hashes of its first post, its last, and its last two."""
    latest: int = 0
    """The time of its newest post, in microseconds."""
    chat: str | None = None
    """The chat's own id, where the export has one."""
    bridged: list[int] = field(default_factory=list)
    """Logs of other sources that had some of its posts when it was first read."""
    is_chat: bool = False
    is_inbox: bool = False


class Manifest(BaseModel):
    format: int = FORMAT
    runs: int = 0
    """How many runs have converted something."""
    rebuilding: bool = False
    unreported: Tally = Tally()
    """The intake of posts that are in raw and not yet converted."""
    options: list[Options] = []
    inputs: list[KnownInput] = []
    files: list[KnownFile] = []
    parts: list[Part] = []
    sizes: dict[str, int] = {}
    """The length of every file that a run relies on, by which damage is noticed."""
    forgotten: list[str] = []
    """Digests of the forgotten authors."""
    horizons: dict[str, datetime] = {}
    """By source, the time before which posts have been removed for good."""
    crawled_forgotten: dict[str, int] = {}
    crawled_expired: dict[str, int] = {}
    """By source, how many crawled posts were removed. Others are counted by their tombstones."""

    def number_of(self, options: Options) -> int:
        if options not in self.options:
            self.options.append(options)
        return self.options.index(options)

    def inboxes(self) -> list[int]:
        return [number for number, known in enumerate(self.files) if known.is_inbox]

    def unconverted(self) -> list[Part]:
        return [part for part in self.parts if self.rebuilding or part.converted_rows < part.rows]

    def put(self, parts: Iterable[Part]) -> None:
        """Add these parts, each in place of any of its name. Empty ones are dropped."""
        named = {part.name: part for part in (*self.parts, *parts)}
        self.parts = [part for _, part in sorted(named.items()) if part.rows]
