"""python -m benchmarks [PART[:TASK,TASK]]... Without a part, all that have a peer, and the commands."""

import compileall
import subprocess
import sys
from pkgutil import resolve_name

from tccast.runs.store.provenance import hardware, versions
from tccast.runs.store.workspace import PACKAGE

WITH_PEERS = ("classical", "prophet", "lightgbm", "networks", "chronos", "auto")
USUAL = ("commands", "step", *WITH_PEERS)
PARTS = (*USUAL, "accuracy", "verdicts", "app", "scale", "reading", "gpu")


def run(part: str) -> None:
    name, _, tasks = part.partition(":")
    main = resolve_name(f"benchmarks.backtests:{name}" if name in WITH_PEERS else f"benchmarks.{name}:main")
    main(*([tasks.split(",")] if tasks else []))


if __name__ == "__main__":
    parts = sys.argv[1:] or USUAL
    if not {part.partition(":")[0] for part in parts} <= set(PARTS):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    compileall.compile_dir(PACKAGE, quiet=1)  # as pip has done for the peers
    if len(parts) == 1:
        run(parts[0])
    else:
        print(f"{hardware()}; Python {versions()['python']}, torch {versions()['torch']}", flush=True)
        # Each in its own process, so that one part's libraries and threads are gone before the next is timed.
        sys.exit(max([subprocess.call([sys.executable, "-m", "benchmarks", part]) != 0 for part in parts]))
