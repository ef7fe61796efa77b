"""The store's table of contents."""

from collections.abc import Iterable
from dataclasses import dataclass, field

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
    stamps: dict[str, str] = field(default_factory=dict)
    """How each of its files looked when it was last read."""


class Manifest(BaseModel):
    format: int = FORMAT
    runs: int = 0
    """How many runs have converted something."""
    rebuilding: bool = False
    unreported: Tally = Tally()
    """The intake of posts that are in raw and not yet converted."""
    options: list[Options] = []
    inputs: list[KnownInput] = []
    parts: list[Part] = []
    sizes: dict[str, int] = {}
    """The length of every file that a run relies on, by which damage is noticed."""
    forgotten: list[str] = []
    """Digests of the forgotten authors."""

    def number_of(self, options: Options) -> int:
        if options not in self.options:
            self.options.append(options)
        return self.options.index(options)

    def shard(self, shard: int) -> list[Part]:
        return [part for part in self.parts if part.shard == shard]

    def unconverted(self) -> list[Part]:
        return [part for part in self.parts if self.rebuilding or part.converted_rows < part.rows]

    def put(self, parts: Iterable[Part]) -> None:
        """Add these parts, each in place of any of its name. Empty ones are dropped."""
        named = {part.name: part for part in (*self.parts, *parts)}
        self.parts = [part for _, part in sorted(named.items()) if part.rows]
