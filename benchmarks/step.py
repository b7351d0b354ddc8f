"""The training step at the paper's size on the CPU, beside neuralforecast's Informer."""

import statistics
import sys
from collections.abc import Iterator

import torch

from benchmarks.contest import PEERS, times
from benchmarks.environments import python_for
from benchmarks.printing import print_table
from benchmarks.processes import run
from tccast.jobs.launching import ALLOCATOR
from tccast.nets.device import has_bfloat16_units

SIZES = ((384, 48, 16), (192, 96, 8))  # lookback, horizon, batch
WARM_UP, TIMED = 2, 5


def measure(*command: object, **variables: str) -> tuple[float, float]:
    usage = run(*command, WARM_UP + TIMED, **variables)
    return statistics.median(map(float, usage.output.split()[-TIMED:])), usage.peak_mb


def rows() -> Iterator[list[object]]:
    precisions = ["float32"] + ["bfloat16"] * has_bfloat16_units(torch.device("cpu"))
    for size in SIZES:
        peer_seconds, peer_mb = measure(python_for("neuralforecast"), PEERS / "neuralforecast_step.py", *size)
        for precision in precisions:
            for preset in ("informer", "tcct_3"):
                seconds, mb = measure(sys.executable, PEERS / "tccast_step.py", preset, precision, *size, **ALLOCATOR)
                memory = (f"{mb:.0f}", f"{peer_mb:.0f}", f"{mb / peer_mb:.0%}")
                yield [*size, preset, precision, *times(seconds, peer_seconds), *memory]


def main() -> None:
    headers = ["Lookback", "Horizon", "Batch", "Model", "Precision", "Seconds", "Peer's", "Speed-up"]
    print_table("One training step, beside neuralforecast's Informer", [*headers, "MB", "Peer's", "Share"], rows())
