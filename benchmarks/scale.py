"""A panel like M5's, at a tenth of its size and in full: python -m benchmarks.scale [SERIES...]"""

import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil

import tccast
from benchmarks.tasks import empty_workspace
from tccast.core.grid import Grid

DAYS = 1_900
MODELS = "seasonal_naive,lightgbm,lstm"


def panel(count: int) -> tccast.Dataset:
    """Poisson sales, mostly sparse, with a weekly cycle."""
    random = np.random.default_rng(0)
    week = 1 + 0.3 * np.sin(2 * np.pi * np.arange(DAYS) / 7)
    values = np.empty((count, DAYS))
    for row in values:
        row[:] = random.poisson(random.lognormal(0, 1.2) * week)
    return tccast.Dataset(tuple(f"item_{n}" for n in range(count)), values, Grid(start="2011-01-29", frequency="D"))


def watch_memory(peaks: list[int], done: threading.Event) -> None:
    """This process and the run's, with pages that they share counted once (Linux)."""
    while not done.wait(0.2):
        with suppress(psutil.Error):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            peaks.append(sum(process.memory_full_info().pss for process in family))


if __name__ == "__main__":
    for series in map(int, sys.argv[1:] or (3_000, 30_000)):
        with empty_workspace():
            dataset, samples, finished = panel(series), [0], threading.Event()
            threading.Thread(target=watch_memory, args=(samples, finished)).start()
            started = time.perf_counter()
            run = tccast.compare(dataset, MODELS, horizon=28, origins=1)
            finished.set()
            print(f"{series:,} series: {time.perf_counter() - started:.0f} s, peak {max(samples) / 1e9:.2f} GB")
            print(run.table()[["status", "mase", "seconds", "peak_mb"]].round(3))
            from streamlit.testing.v1 import AppTest

            page = AppTest.from_file("../app.py", default_timeout=60).switch_page("pages/Results.py")
            for visit in ("first", "next"):
                started = time.perf_counter()
                assert not page.run().exception
                print(f"Results page, {visit} drawing: {time.perf_counter() - started:.2f} s", flush=True)
