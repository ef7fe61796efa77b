"""The crawl's state in the store: a folder under `crawl/` for each source."""

from urllib.parse import quote, unquote

import pyarrow as pa
from pydantic import ValidationError

from deroman.crawler.checkpoints import Checkpoint
from deroman.crawler.state_store import CHECKPOINT
from deroman.flows.store import Store
from deroman.flows.store.files import DamagedFile
from deroman.flows.store.layout import CRAWL, TIME

YIELDS = pa.schema(
    [
        ("source", pa.string()),
        ("query", pa.string()),
        ("requests", pa.int64()),
        ("kept", pa.int64()),
        ("yield", pa.float64()),
        ("recent_yield", pa.float64()),
        ("searched_at", TIME),
    ]
)


class CrawlState:
    """One spider's part of a store whose lock is held."""

    def __init__(self, store: Store, source: str, label: str) -> None:
        self._store = store
        self._source = source
        self._folder = f"{CRAWL}/{quote(label, safe='@').replace('.', '%2E')}"
        self.place = f"{store.url}/{self._folder}"

    def add_posts(self, posts: pa.Table) -> None:
        self._store.add_to_inbox(self._source, posts)

    def read(self, name: str) -> bytes | None:
        try:
            return self._store.read_bytes(f"{self._folder}/{name}")
        except FileNotFoundError:
            return None

    def write(self, name: str, content: bytes) -> None:
        self._store.write_bytes(f"{self._folder}/{name}", content)


def crawled_labels(store: Store) -> set[str]:
    return {unquote(name.split("/")[1]) for name in store.sizes(CRAWL)}


def query_yields(store: Store) -> pa.Table:
    """What each query has found, best first. A yield is new posts kept per request."""
    rows = []
    for name in store.sizes(CRAWL):
        if not name.endswith(f"/{CHECKPOINT}"):
            continue
        try:
            checkpoint = Checkpoint.model_validate_json(store.read_bytes(name))
        except ValidationError as error:
            raise DamagedFile(store.url, name, "it is not a checkpoint") from error
        rows += [
            {
                "source": unquote(name.split("/")[1]),
                "query": query,
                "requests": listing.requests,
                "kept": listing.kept,
                "yield": listing.kept / listing.requests,
                "recent_yield": listing.expected,
                "searched_at": int(listing.visited * 10**6),
            }
            for query, listing in checkpoint.listings.items()
            if listing.requests
        ]
    return pa.Table.from_pylist(rows, YIELDS).sort_by([("yield", "descending")])
