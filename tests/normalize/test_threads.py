import threading
from itertools import count, islice

import pytest

from deroman.normalize.threads import map_ahead


@pytest.mark.parametrize("size", [0, 1, 2, 50])
def test_results_keep_their_order(size):
    assert list(map_ahead(str, range(size), 3)) == list(map(str, range(size)))


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = count()
    assert list(islice(map_ahead(abs, numbers, 2), 5)) == [0, 1, 2, 3, 4]
    assert next(numbers) <= 8


def test_an_error_reaches_the_caller_and_ends_the_threads():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(map_ahead(lambda number: 1 / number, range(-3, 100), 2))
    assert threading.active_count() <= before


def test_its_threads_start_no_more():
    def threads_used(_):
        return {threading.get_ident(), *map_ahead(lambda _: threading.get_ident(), range(5), 2)}

    assert [len(used) for used in map_ahead(threads_used, range(3), 2)] == [1, 1, 1]
