"""A panel like M5's, at a tenth of its size and in full."""

import time
from collections.abc import Sequence

import psutil
from streamlit.testing.v1 import AppTest

import tccast
from benchmarks.processes import watched
from benchmarks.tasks import empty_workspace, sparse_sales

MODELS = "seasonal_naive,lightgbm,lstm"


def main(counts: Sequence[str] = ("3000", "30000")) -> None:
    for count in map(int, counts):
        with empty_workspace():
            dataset = sparse_sales(count)
            with watched() as usage:
                run = tccast.compare(dataset, MODELS, horizon=28, origins=1)
            held = usage.peak_mb + psutil.Process().memory_info().rss / 2**20
            print(f"{count:,} series: {usage.wall:.0f} s, peak {held / 1024:.2f} GB")
            print(run.table()[["status", "mase", "seconds", "peak_mb"]].round(3))
            page = AppTest.from_file("../app.py", default_timeout=60).switch_page("pages/Results.py")
            for visit in ("first", "next"):
                started = time.perf_counter()
                assert not page.run().exception
                print(f"Results page, {visit} drawing: {time.perf_counter() - started:.2f} s", flush=True)
