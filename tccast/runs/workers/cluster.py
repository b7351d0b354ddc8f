"""Sends a run's units to a Dask scheduler, and saves what comes back. No disk is shared."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from distributed import Client, Future

from tccast.core.dataset import Dataset
from tccast.evaluation.backtest import Backtest, calibrated, joined
from tccast.models.catalogue import find
from tccast.results.result import Pulse, ResultHeader
from tccast.runs.store.folder import RunFolder, Stop, Unit
from tccast.runs.store.provenance import source_hash
from tccast.runs.store.result_files import save_result
from tccast.runs.workers import remote
from tccast.runs.workers.packed_unit import OUT_OF_TIME, OwnModels, PackedUnit, libraries

CONNECT_SECONDS = 5
POLL_SECONDS = 0.1
ALONE_SECONDS = 60  # how long a scheduler may be without workers, as while one restarts


@dataclass
class Sent:
    """A unit's shards, in the order of its series."""

    unit: Unit
    futures: list[Future]
    pulses: dict[int, Pulse] = field(default_factory=dict)
    started: float | None = None


def dispatch(run: RunFolder, units: list[Unit], own_models: OwnModels, deadline: float) -> None:
    """Leaving for any reason closes the client, upon which the scheduler withdraws the work."""
    address = run.spec.options.cluster
    try:
        with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            try:
                _Dispatcher(client, run, own_models).see_through(units, deadline)
            except RuntimeError as error:  # how Dask refuses a call once its connections are closed
                if client.status == "running":
                    raise
                raise OSError("the connection was lost") from error
    except (OSError, TimeoutError) as error:
        lost = Stop(status="failed", reason=f"The scheduler at {address} failed: {error}. Check it, then resume.")
        for unit in run.pending():
            if unit in units:
                run.record(unit, lost)


class _Dispatcher:
    def __init__(self, client: Client, run: RunFolder, own_models: OwnModels) -> None:
        self.client, self.run, self.own_models = client, run, own_models
        self.topic, self.sent = f"tccast-{secrets.token_hex(8)}", dict[str, Sent]()
        client.subscribe_topic(self.topic, self._heard)
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        self.workers = client.scheduler_info(n_workers=-1)["workers"].values()
        self._datasets: dict[tuple[str, ...], Future] = {}

    def see_through(self, units: list[Unit], deadline: float) -> None:
        for position, unit in enumerate(units):
            self._send(unit, priority=-position)
        last_seen = time.time()
        while self.sent:
            time.sleep(POLL_SECONDS)
            if self.client.status != "running":
                raise OSError("the connection was lost")
            if self.client.nthreads():
                last_seen = time.time()
            elif time.time() - last_seen > ALONE_SECONDS:
                raise OSError("it has no workers left")
            for slot, sent in list(self.sent.items()):
                if self._settle(sent, overdue=time.time() > deadline):
                    self.client.cancel(self.sent.pop(slot).futures)

    def _send(self, unit: Unit, priority: int) -> None:
        whole = PackedUnit.of(self.run, unit, self.own_models)
        gpu = "torch" in libraries(unit.entry, self.own_models) and any(w["resources"].get("GPU") for w in self.workers)
        self.sent[unit.slot] = sent = Sent(unit, [])
        for index, shard in enumerate(self._shards(whole)):
            # The data travels once, apart from the units that share it.
            light = replace(shard, dataset=Dataset((), np.empty((0, 0))))
            sent.futures.append(
                self.client.submit(
                    remote.perform,
                    light,
                    self._placed(shard.dataset),
                    source_hash(),
                    (self.topic, unit.slot, index),
                    key=f"{unit.entry.model}-{self.topic}-{unit.slot}-{index}",
                    priority=priority,
                    resources={"GPU": 1} if gpu else None,
                )
            )

    def _shards(self, whole: PackedUnit) -> list[PackedUnit]:
        """Members stay whole for their ensemble's sake, and so do models that may want a GPU."""
        entry, targets = whole.entry, whole.task.targets
        if (
            not entry.built_in
            or whole.is_member
            or "torch" in entry.libraries
            or not find(entry.model).model_class.shards
        ):
            return [whole]
        parts = [tuple(part.tolist()) for part in np.array_split(targets, min(len(targets), len(self.workers)))]
        return (
            [replace(whole, dataset=whole.dataset.select(part), shard=part) for part in parts] if parts[1:] else [whole]
        )

    def _placed(self, dataset: Dataset) -> Future:
        """As a task rather than by scattering, so that the scheduler can make it again when a worker dies."""
        if dataset.series not in self._datasets:
            self._datasets[dataset.series] = self.client.submit(remote.keep, dataset, pure=False)
        return self._datasets[dataset.series]

    def _heard(self, event: tuple[float, Any]) -> None:
        slot, index, written = event[1]
        if sent := self.sent.get(slot):
            sent.pulses[index] = Pulse.model_validate_json(written)

    def _settle(self, sent: Sent, overdue: bool) -> bool:
        """Record the unit's progress or its end. True once it has ended."""
        if self.run.stop(sent.unit):
            return True
        if all(future.done() for future in sent.futures):
            self._finish(sent)
        elif overdue:
            self.run.record(sent.unit, OUT_OF_TIME)
        else:
            if pulses := list(sent.pulses.values()):
                sent.started = sent.started or time.time()  # the workers' clocks may differ from this one
                fraction = sum(pulse.fraction for pulse in pulses) / len(sent.futures)
                with suppress(OSError):  # as for a local pulse, the next one will do
                    self.run.record(sent.unit, Pulse(started=sent.started, fraction=fraction, losses=pulses[0].losses))
            return False
        return True

    def _finish(self, sent: Sent) -> None:
        try:
            outcomes = self.client.gather(sent.futures)
        except Exception as error:  # whatever a worker raised, or the scheduler's word that workers kept dying
            outcomes = [Stop(status="failed", reason=f"On the cluster: {type(error).__name__}: {error}")]
        if stops := [outcome for outcome in outcomes if isinstance(outcome, Stop)]:
            self.run.record(sent.unit, stops[0])
        elif len(outcomes) == 1:
            save_result(self.run.result_path(sent.unit), *outcomes[0])
        else:
            parts, headers = zip(*outcomes, strict=True)
            task = self.run.spec.task
            whole = calibrated(joined(parts, task), self.run.dataset, task, sent.unit.entry.stretch)
            save_result(self.run.result_path(sent.unit), whole, _joined_header(headers, whole))


def _joined_header(headers: Sequence[ResultHeader], whole: Backtest) -> ResultHeader:
    notes = dict.fromkeys(f"In one of {len(headers)} shards: {note}" for one in headers for note in one.notes)
    return ResultHeader(
        fit_seconds=whole.fit_seconds,
        predict_seconds=whole.predict_seconds,
        peak_mb=max(one.peak_mb for one in headers),
        notes=tuple(notes),
        details={"shards": len(headers), "hardware": headers[0].details.get("hardware")},
        maker=headers[0].maker,
    )
