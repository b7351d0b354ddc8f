"""The memory that a stretch of work adds to this process and its children."""

import threading
import time
from contextlib import suppress
from typing import Self

import psutil

FIRST_PAUSE, LATER_PAUSE = 0.01, 0.05  # seconds; longer after the first, as each sample holds up the work's threads
CHILDREN_SECONDS = 0.25  # finding children reads the whole process table


class PeakMemory:
    """Peak resident memory above that at entry. It is sampled, since `ru_maxrss` is inherited from the parent."""

    def __enter__(self) -> Self:
        self._process = psutil.Process()
        self._baseline = self._peak = self._process.memory_info().rss
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._sampler.join()
        self._peak = max(self._peak, self._process.memory_info().rss)

    @property
    def megabytes(self) -> float:
        return (self._peak - self._baseline) / 2**20

    def _sample(self) -> None:
        children, checked, started = 0, time.monotonic(), time.monotonic()
        while not self._done.wait(LATER_PAUSE if time.monotonic() - started > 1 else FIRST_PAUSE):
            if time.monotonic() - checked > CHILDREN_SECONDS:
                children, checked = self._children_bytes(), time.monotonic()
            self._peak = max(self._peak, self._process.memory_info().rss + children)

    def _children_bytes(self) -> int:
        total = 0
        for child in self._process.children(recursive=True):
            with suppress(psutil.Error):
                total += child.memory_full_info().uss  # a fork shares the rest with this process
        return total
