"""Spreads NumPy's work, which lets go of the interpreter's lock, over a few cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from tccast.core.processes import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4


def threaded(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. It holds one result for each thread, and the threads rest while the caller works."""
    count, waiting = min(MOST_THREADS, usable_cores()), iter(items)
    with ThreadPoolExecutor(count) as pool:
        while group := list(islice(waiting, count)):
            yield from list(pool.map(function, group))
