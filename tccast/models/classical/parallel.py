"""Independent fits, spread over the cores when that pays."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from tccast.core.processes import START_METHOD, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

FORKS = START_METHOD == "fork"
WORKER_SECONDS = 0.1 if FORKS else 3.0  # the work that repays starting a worker; a spawned one imports everything again


def worker_count(seconds: float) -> int:
    """How many processes to use for about this much work."""
    return max(1, min(usable_cores(), int(seconds / WORKER_SECONDS)))


def map_fits(fit: Callable[[Item], Result], items: Sequence[Item], seconds: float) -> Iterator[Result]:
    """The results in order. `seconds` is a rough guess of the whole work on one core; it changes no result."""
    workers = min(worker_count(seconds), len(items))
    with _use_one_thread():
        if workers <= 1:
            yield from map(fit, items)
            return
        start = multiprocessing.get_context(START_METHOD)
        pool = ProcessPoolExecutor(workers, start, initializer=None if FORKS else _use_one_thread)
        try:
            yield from pool.map(fit, items, chunksize=max(1, len(items) // (16 * workers)))
        finally:
            pool.shutdown(cancel_futures=True)


def _use_one_thread() -> threadpool_limits:
    """The matrices are too small for threads."""
    import scipy.linalg  # noqa: F401  (only a library that is loaded can be limited)

    return threadpool_limits(1)
