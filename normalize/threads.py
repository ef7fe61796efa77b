"""Overlaps the steps of a stream. Kernels and Arrow release the GIL, so threads are enough."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_NAME = "deroman"


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = 1
) -> Iterator[Result]:
    """Like `map`, with the function in other threads and only a few items ahead of the results.

    Inside such a thread it is plain `map`: the cores are busy already.
    """
    items = iter(items)
    first = deque(islice(items, 2))
    if len(first) < 2 or threading.current_thread().name.startswith(_NAME):
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(threads, _NAME)
    running: deque[Future[Result]] = deque()
    try:
        for item in chain((first.popleft() for _ in range(2)), items):
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
