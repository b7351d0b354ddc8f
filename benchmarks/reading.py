"""Loading long CSV files of 10 and 100 MB."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.tasks import empty_workspace

# The child reports its own peak (Linux): ru_maxrss would include this process's.
_LOAD = """import sys, tccast
tccast.load(sys.argv[1])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
SPELLINGS = {"clean": {}, "messy": {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}}


def main() -> None:
    for count in (200, 2_000):
        index = pd.MultiIndex.from_product(
            [[f"item_{n}" for n in range(count)], pd.date_range("2011-01-29", periods=1_900)]
        )
        sales = np.random.default_rng(0).gamma(2, 20, len(index)).round(2)
        table = pd.DataFrame({"sales": sales}, index.rename(["item", "date"])).reset_index()
        for name, spelling in SPELLINGS.items():
            with empty_workspace() as folder:
                table.to_csv(path := folder / "sales.csv", index=False, **spelling)
                started = time.perf_counter()
                peak = int(subprocess.run([sys.executable, "-c", _LOAD, path], capture_output=True, check=True).stdout)
                seconds, megabytes = time.perf_counter() - started, path.stat().st_size / 1e6
                print(f"{name}, {megabytes:.0f} MB: {seconds:.1f} s, {peak * 1024 / 1e9:.2f} GB")
