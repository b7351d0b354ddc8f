"""Which models may be the best, and which one to use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tccast.core.task import Task
from tccast.evaluation.metrics import ROOTED
from tccast.models.catalogue import BASELINE
from tccast.results.rows import Row
from tccast.results.significance import weigh

CLOSE = 0.03  # more error than this is never worth a saving in time
QUICKER = 3  # times, and by a second or more, before a saving counts
CLEAR_LEAD = 0.9  # a winner with this chance of being the best does not give way to a blend
THIN_WINDOWS = 4  # a winner of fewer horizons than this is often a lucky one


@dataclass(frozen=True)
class Place:
    row: Row
    gap: float | None  # its error over the best one's, less one; None if that is zero and its own is not
    interval: tuple[float, float] | None = None  # this and the next are None for one series at one origin
    chance: float | None = None  # of being the best
    contends: bool = True


@dataclass(frozen=True)
class Ranking:
    places: dict[str, Place]  # by model, best first
    origins: int = 0  # those with a value to score
    recommended: Row | None = None

    @property
    def contenders(self) -> list[Row]:
        """The best one first."""
        return [place.row for place in self.places.values() if place.contends]


def rank(ranked: Sequence[Row], metric: str, task: Task, units: np.ndarray) -> Ranking:
    """Empty if nothing has been scored."""
    if not ranked or (lowest := ranked[0].metric(metric)) is None:
        return Ranking({})
    errors = np.array([row.metric(metric) for row in ranked])
    scored = ranked[0].results[0].errors.terms(metric, units)[1] > 0
    cells, origins = np.ix_(scored.any(axis=1), scored.any(axis=0)), task.origins[scored.any(axis=1)]
    losses = [np.mean([one.errors.terms(metric, units)[0][cells] for one in row.results], axis=0) for row in ranked]
    evidence, names = weigh(losses, origins, task.horizon), [row.entry.name for row in ranked]
    places = {}
    for position, (row, error) in enumerate(zip(ranked, errors.tolist(), strict=True)):
        gap = 0.0 if error == lowest else error / lowest - 1 if lowest else None
        if evidence is None:
            places[row.entry.name] = Place(row, gap)
            continue
        factor = np.exp(min(evidence.margins[position] * (0.5 if metric in ROOTED else 1), 20))
        interval = None if gap is None else (float((1 + gap) / factor - 1), float((1 + gap) * factor - 1))
        # A model behind a beaten baseline is no contender, however erratic its errors.
        beaten = BASELINE in names[:position] and not places[BASELINE].contends
        contends = bool(evidence.contends[position]) and not beaten
        places[row.entry.name] = Place(row, gap, interval, float(evidence.chances[position]), contends)
    thin = origins[-1] + task.horizon - origins[0] < THIN_WINDOWS * task.horizon
    return Ranking(places, len(origins), _recommended([one for one in places.values() if one.contends], thin))


def _recommended(contenders: list[Place], thin: bool) -> Row:
    """A blend seldom wins by much and seldom loses by much, so it goes before a winner whose lead may be luck."""
    best = contenders[0].row
    close = [place.row for place in contenders if place.gap is not None and place.gap <= CLOSE]
    tested = [place.row for place in contenders if place.chance is not None]
    blends = [row for row in (tested if thin and tested else close) if row.entry.members]
    if blends and (blends[0] is best or (contenders[0].chance or 0) < CLEAR_LEAD):
        return blends[0]
    seconds = best.seconds or 0.0
    quicker = (row for row in close if (row.seconds or 0.0) <= min(seconds / QUICKER, seconds - 1))
    return next(quicker, best)
