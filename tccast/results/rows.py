"""A row of the comparison table."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tccast.core.status import Standing, Status
from tccast.evaluation.metrics import METRICS
from tccast.results.result import Losses, Pulse, Result
from tccast.results.spec import Entry


@dataclass(frozen=True)
class Row:
    entry: Entry
    status: Status
    reason: str | None = None
    results: tuple[Result, ...] = ()  # one for each finished seed
    by_seed: tuple[dict[str, float | None], ...] = ()  # empty until every seed is done
    pulse: Pulse | None = None  # of the seed that is running

    @property
    def done(self) -> bool:
        return self.status == "done"

    @property
    def notes(self) -> list[str]:
        if not self.done:
            return []
        notes = (note for result in self.results for note in result.header.notes)
        return list(dict.fromkeys(filter(None, [*notes, self.entry.caution])))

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
        return float(np.mean([result.header.seconds for result in self.results])) if self.done else None

    @property
    def peak_mb(self) -> float | None:
        return max(result.header.peak_mb for result in self.results) if self.done else None

    @property
    def losses(self) -> Losses:
        return self.pulse.losses if self.pulse else self.results[-1].header.losses if self.results else Losses()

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
        each = self.results[-1].header.seconds if self.results else self.entry.estimated_seconds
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
            "notes": self.notes,
        }


def standing_of(status: Status, rows: Sequence[Row], doing: str) -> Standing:
    """Each row weighs as much as its estimated time."""
    weights = [max(row.entry.estimated_seconds, 0.1) * len(row.entry.seeds) for row in rows]
    stopped = (row for row in rows if row.status in ("failed", "skipped"))
    return Standing(
        status,
        landed=sum(row.done for row in rows),
        fraction=float(np.average([row.fraction for row in rows], weights=weights)),
        doing=doing,
        seconds_left=sum(row.seconds_left for row in rows),
        problems=tuple(dict.fromkeys(f"{row.entry.title}: {row.reason}" for row in stopped)),
    )
