"""The training step at the paper's size on the CPU, beside neuralforecast's Informer."""

import statistics
import sys
from collections.abc import Iterator

from benchmarks.contest import PEERS, times
from benchmarks.environments import python_for
from benchmarks.printing import print_table
from benchmarks.processes import run
from tccast.runs.jobs.launching import ALLOCATOR

SIZES = ((384, 48, 16), (192, 96, 8))  # lookback, horizon, batch
WARM_UP, TIMED = 2, 5
# Asked elsewhere: with torch loaded here, its pages would count only half for the process that is measured.
_BEST_PRECISION = """from tccast.nets.device import *
print(precision_name(choose_precision("auto", choose_device("cpu"), 512)))"""


def measure(*command: object, **variables: str) -> tuple[float, float]:
    usage = run(*command, WARM_UP + TIMED, **variables)
    return statistics.median(map(float, usage.output.split()[-TIMED:])), usage.peak_mb


def rows() -> Iterator[list[object]]:
    precisions = dict.fromkeys(["float32", run(sys.executable, "-c", _BEST_PRECISION).output.strip()])
    for size in SIZES:
        peer = python_for("neuralforecast"), PEERS / "neuralforecast_step.py", *size
        (plain_seconds, plain_mb), (peer_seconds, peer_mb) = measure(*peer), measure(*peer, **ALLOCATOR)
        for precision in precisions:
            for preset in ("informer", "tcct_3"):
                seconds, mb = measure(sys.executable, PEERS / "tccast_step.py", preset, precision, *size, **ALLOCATOR)
                memory = (f"{mb:.0f}", f"{peer_mb:.0f}", f"{mb / peer_mb:.0%}")
                as_it_comes = f"{plain_seconds / seconds:.1f}x, {mb / plain_mb:.0%}"
                yield [*size, preset, precision, *times(seconds, peer_seconds), *memory, as_it_comes]


def main() -> None:
    headers = ["Lookback", "Horizon", "Batch", "Model", "Precision", "Seconds", "Peer's", "Speed-up"]
    headers += ["MB", "Peer's", "Share", "Peer without our allocator settings"]
    print_table("One training step, beside neuralforecast's Informer", headers, rows())
