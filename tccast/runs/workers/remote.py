"""What a Dask worker does with a unit: it hands it to a fresh process, as a local run would."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tccast.core.dataset import Dataset
from tccast.core.processes import kill_self_and_descendants
from tccast.evaluation.backtest import Backtest
from tccast.results.result import ResultHeader
from tccast.runs.store import workspace
from tccast.runs.store.folder import Stop
from tccast.runs.store.provenance import hardware, source_hash
from tccast.runs.store.result_files import open_result, read_backtest
from tccast.runs.workers.packed_unit import PULSE_SECONDS, PackedUnit, crashed


def keep(dataset: Dataset) -> Dataset:
    return dataset


def perform(
    unit: PackedUnit, dataset: Dataset, source: str, channel: tuple[str, str, int]
) -> tuple[Backtest, ResultHeader] | Stop:
    from distributed import get_worker

    worker, (topic, *sender) = get_worker(), channel
    if source != source_hash():
        return Stop(status="failed", reason=f"The worker {worker.address} has another tccast. Install this one there.")
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A Dask worker may not have multiprocessing children. Closing the pipe ends this one.
        with subprocess.Popen([sys.executable, "-m", __name__, scratch], stdin=subprocess.PIPE) as child:
            assert child.stdin
            pickle.dump(replace(unit, dataset=dataset), child.stdin)
            child.stdin.flush()
            while child.poll() is None and task.state != "cancelled":
                with suppress(subprocess.TimeoutExpired):
                    child.wait(PULSE_SECONDS)
                with suppress(OSError):
                    worker.log_event(topic, [*sender, (folder / "pulse.json").read_text()])
        if (folder / "stop.json").exists():
            return Stop.model_validate_json((folder / "stop.json").read_bytes())
        if not (result := open_result(folder / "result.npz")):
            return crashed(child.returncode)
        details = {**result.header.details, "worker": str(worker.name), "hardware": hardware()}
        return read_backtest(result), result.header.model_copy(update={"details": details})


def _main(folder: Path) -> None:
    unit: PackedUnit = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_pipe, daemon=True).start()
    stop = unit.attempt(
        folder / "result.npz", lambda pulse: workspace.write_text(folder / "pulse.json", pulse.model_dump_json())
    )
    if stop:
        workspace.write_text(folder / "stop.json", stop.model_dump_json())


def _end_with_pipe() -> None:
    os.read(0, 1)  # not sys.stdin, whose lock a fork would inherit
    kill_self_and_descendants()


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
