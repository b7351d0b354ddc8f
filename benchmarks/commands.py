"""Whole commands by the wall clock, each on an empty cache and then again: python -m benchmarks.commands"""

import json
import subprocess
import sys
import time

from benchmarks.tasks import empty_workspace

COMMANDS = (
    "compare pharmacy",
    "compare etth1 --protocol paper --horizon 96 --lookback 512 --models linear",
    "compare etth1 --protocol paper --horizon 48 --models tcct_3",
    "compare etth1 --protocol paper --horizon 96 --models sarima,holt_winters",
    "example module",
    "profile",
    "profile --subject attention",
)


def timed(line: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "tccast", *line.split()], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


if __name__ == "__main__":
    print(f"--help: {timed('--help')[0]:.2f} s")
    for command in COMMANDS:
        with empty_workspace():
            (first, output), (cached, _) = timed(f"{command} --json"), timed(f"{command} --json")
        print(f"{command}: {first:.1f} s, cached {cached:.2f} s")
        for row in json.loads(output).get("models", []):
            print(f"    {row['model']:22} MAE {row['mae']:.3f}  MSE {row['mse']:.4f}  {row['seconds']:.1f} s")
