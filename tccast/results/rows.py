"""A row of the comparison table, derived from what is on disk."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tccast.evaluation.metrics import METRICS, Scores, score
from tccast.runs.jobs.job import Status
from tccast.runs.store.folder import Entry, Pulse, RunFolder
from tccast.runs.store.result_files import Losses, Result

_UNFINISHED = {
    "cancelled": "Cancelled. Resume the run to finish it.",
    "interrupted": "Its process ended before the result was saved. Resume the run to finish it.",
}


@dataclass(frozen=True)
class Row:
    entry: Entry
    status: Status
    reason: str | None
    results: tuple[Result, ...]  # one for each finished seed
    by_seed: tuple[dict[str, float | None], ...]  # empty until every seed is done
    notes: tuple[str, ...]
    pulse: Pulse | None  # of the seed that is running

    @property
    def done(self) -> bool:
        return self.status == "done"

    def metric(self, name: str) -> float | None:
        """The mean over seeds."""
        values = [value for scores in self.by_seed if (value := scores[name]) is not None]
        return float(np.mean(values)) if values else None

    def spread(self, name: str) -> float | None:
        """The standard deviation over seeds."""
        values = [value for scores in self.by_seed if (value := scores[name]) is not None]
        return float(np.std(values, ddof=1)) if len(values) > 1 else None

    @property
    def seconds(self) -> float | None:
        return float(np.mean([result.costs.seconds for result in self.results])) if self.done else None

    @property
    def peak_mb(self) -> float | None:
        return max(result.costs.peak_mb for result in self.results) if self.done else None

    @property
    def losses(self) -> Losses:
        return self.pulse.losses if self.pulse else self.results[-1].costs.losses if self.results else Losses()

    @property
    def fraction(self) -> float:
        if self.status in ("skipped", "failed"):
            return 1.0
        return (len(self.results) + (self.pulse.fraction if self.pulse else 0)) / len(self.entry.seeds)

    @property
    def seconds_left(self) -> float:
        """From the estimate at first, and more and more from the pace so far."""
        if self.status not in ("queued", "running"):
            return 0.0
        each = self.results[-1].costs.seconds if self.results else self.entry.estimated_seconds
        if self.pulse and self.pulse.fraction > 0:
            trust = min(1.0, 4 * self.pulse.fraction)
            each += trust * ((time.time() - self.pulse.started) / self.pulse.fraction - each)
        return each * len(self.entry.seeds) * (1 - self.fraction)

    def record(self) -> dict[str, object]:
        return {
            "model": self.entry.name,
            "title": self.entry.title,
            "status": self.status,
            "reason": self.reason,
            **{name: self.metric(name) for name in METRICS},
            "seconds": self.seconds,
            "peak_mb": self.peak_mb,
            "saw": self.entry.saw,
            "seeds": len(self.entry.seeds),
            "notes": list(self.notes),
        }


def fraction_done(rows: Sequence[Row]) -> float:
    """Of all their work, with each row weighted by its estimated time."""
    weights = [max(row.entry.estimated_seconds, 0.1) * len(row.entry.seeds) for row in rows]
    return float(np.average([row.fraction for row in rows], weights=weights))


def read_row(folder: RunFolder, entry: Entry, waiting: Status, units: np.ndarray) -> Row:
    """`waiting` is the job's status, which unfinished work takes on."""
    work = [unit for unit in folder.units if unit.entry is entry]
    found = [folder.result(unit) for unit in work]
    results = tuple(filter(None, found))
    if len(results) == len(work):
        scores = [_scores(result, units.tobytes()) for result in results]
        undefined = dict.fromkeys(scores[0].reasons.values())
        notes = tuple(dict.fromkeys(note for result in results for note in result.costs.notes))
        notes += (entry.caution,) if entry.caution else ()
        return Row(entry, "done", " ".join(undefined) or None, results, tuple(s.values for s in scores), notes, None)
    missing = [unit for unit, result in zip(work, found, strict=True) if result is None]
    stops = [folder.stop(unit) for unit in missing]
    if all(stops) and stops[0]:
        return Row(entry, stops[0].status, stops[0].reason, results, (), (), None)
    if waiting != "running":
        return Row(entry, waiting, _UNFINISHED.get(waiting), results, (), (), None)
    pulse = folder.pulse(missing[stops.index(None)])
    return Row(entry, "running" if pulse or results else "queued", None, results, (), (), pulse)


@lru_cache(maxsize=512)  # a watched run is read several times a second
def _scores(result: Result, units: bytes) -> Scores:
    return score(result.errors, np.frombuffer(units))
