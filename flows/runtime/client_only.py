"""Arguments of a flow that never leave the process that runs it."""

from collections.abc import Iterator

from deroman.flows.store import Store


class ClientOnly:
    """Prefect records a flow's arguments on its server, and pickles them with every task.

    Of these it gets just the store's address: they are large, and hold connections and secrets.
    """

    store: Store

    def __iter__(self) -> Iterator[tuple[str, str]]:
        yield "store", self.store.url

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (list(self),)
