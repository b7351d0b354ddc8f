"""A run at one moment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.history import windows
from tccast.core.status import ACTIVE, Standing, Status
from tccast.core.task import Task
from tccast.evaluation.metrics import STAND_INS
from tccast.evaluation.protocols import kept_origins, protocol_of
from tccast.results.ranking import Place, Ranking, rank
from tccast.results.rows import Row, standing_of
from tccast.results.spec import RunSpec
from tccast.results.tables import forecast_table


@dataclass(frozen=True, eq=False)
class Results:
    """Tables, verdicts, figures and exports are made from this, so that they agree with one another."""

    id: str
    spec: RunSpec
    status: Status
    rows: tuple[Row, ...]
    error_units: np.ndarray  # [targets]: what counts as an error of 1
    fetch_dataset: Callable[[], Dataset]  # a list of runs needs none of their data

    @property
    def task(self) -> Task:
        return self.spec.task

    @cached_property
    def dataset(self) -> Dataset:
        return self.fetch_dataset()

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def running(self) -> Row | None:
        return next((row for row in self.rows if row.status == "running"), None)

    @property
    def standing(self) -> Standing:
        return standing_of(self.status, self.rows, f"Fitting {self.running.entry.title}" if self.running else "")

    @cached_property
    def metric(self) -> str:
        """What the rows are ranked by."""
        metric = self.task.metric or protocol_of(self.task).metric or ("mase" if len(self.task.targets) > 1 else "mae")
        defined = all(row.metric(metric) is not None for row in self.rows if row.done)
        return metric if defined else STAND_INS.get(metric, metric)

    @cached_property
    def ranked(self) -> tuple[Row, ...]:
        """The finished rows, best first."""
        return tuple(sorted((row for row in self.rows if row.done), key=lambda row: row.metric(self.metric) or 0.0))

    @property
    def ordered(self) -> tuple[Row, ...]:
        """All rows: the ranked ones, then the rest."""
        return (*self.ranked, *(row for row in self.rows if not row.done))

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.ranked, self.metric, self.task, self.error_units)

    def chosen(self, name: str | None) -> Row:
        """The named model, or else the recommended one."""
        if name:
            return self.finished(name)
        if not self.ranked:
            raise InputError(f"Run {self.id} has no finished model.")
        return self.ranking.recommended or self.ranked[0]

    def record(self, row: Row) -> dict[str, object]:
        """A row with its place."""
        place = self.ranking.places.get(row.entry.name) or Place(row, None)
        low, high = place.interval or (None, None)
        return {**row.record(), "gap": place.gap, "gap_low": low, "gap_high": high, "chance_best": place.chance}

    def row(self, name: str) -> Row:
        rows = {row.entry.name: row for row in self.rows}
        if name not in rows:
            raise unknown("model in this run:", name, rows)
        return rows[name]

    def finished(self, name: str) -> Row:
        if not (row := self.row(name)).done:
            raise InputError(
                f"{row.entry.title} has no result: it is {row.status}. {row.reason or 'Wait for it to finish.'}"
            )
        return row

    def table(self) -> pd.DataFrame:
        """One row a model, best first, indexed by model name."""
        return pd.DataFrame([self.record(row) for row in self.ordered]).set_index("model", drop=False).rename_axis(None)

    def backtests(self) -> pd.DataFrame:
        """The scored forecasts beside the actual values, in the long layout. With repeats, the first seed's."""
        forecasts = {row.entry.name: row.results[0].forecast for row in self.rows if row.done}
        return forecast_table(forecasts, self.dataset, self.task, kept_origins(self.task))

    def remarks(self) -> list[str]:
        """Every reason and note, with the models that it concerns. Equal ones are said once."""
        titles: dict[str, list[str]] = {}
        for row in self.rows:
            for remark in filter(None, (row.reason, *row.notes)):
                titles.setdefault(remark, []).append(row.entry.title)
        named = (text if len(who) == len(self.rows) else f"{', '.join(who)}: {text}" for text, who in titles.items())
        return [*self.spec.notes, *named]

    def noise_floor(self) -> float | None:
        """The MAE of the true mean on the scored points: about the best possible. Only simulated data has one."""
        if not self.spec.about.simulated or self.dataset.true_mean is None:
            return None
        rows = self.dataset.rows(self.task.targets)
        noise = np.abs(self.dataset.values[rows] - self.dataset.true_mean[rows]) / self.error_units[:, None]
        return float(np.nanmean(windows(noise, self.task.origins, self.task.horizon)))
