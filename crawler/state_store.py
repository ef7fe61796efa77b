"""Where a spider leaves its posts and its state. The flows provide one inside the store."""

from typing import Protocol

import pyarrow as pa


class StateStore(Protocol):
    """Each write is whole or absent, also after a kill."""

    place: str
    """Where the state lies, for messages."""

    def add_posts(self, posts: pa.Table) -> None: ...

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...


CHECKPOINT = "checkpoint.json"
SEEN = "seen.bin"
USAGE = "usage.json"
