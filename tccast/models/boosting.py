"""Boosted trees on lags, rolling statistics, calendar and holidays: one model for all series and steps ahead."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input, PanelModel, Progress
from tccast.core.options import Effort
from tccast.models.boosting_features import LARGEST_FEATURE, Design, Table
from tccast.models.boosting_learning import Examples, LinearStart, grow
from tccast.models.regression_windows import draw, spans

if TYPE_CHECKING:
    from lightgbm import Booster

UNVALIDATED_TREES = 20  # when the validation block has nothing to choose their number on
STEPS_A_WINDOW = (2, 8)  # how many steps of its horizon a window is asked about: in a large panel, and a small one
VALIDATION_ROWS = 30_000
LEAF_VALUES = 60  # distinct values of the series in a leaf
EXPLAINED_ROWS = 64
FIRST_FIT_SHARE = 0.6  # of the progress bar


class Boosting(PanelModel):
    libraries = ("lightgbm",)
    holds_out = True
    seeded = True
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        effort: {"trees": 1_000, "leaves": 63, "learning_rate": 0.1, "rows": 1_000_000}
        for effort in ("standard", "paper")
    }

    covariates: bool = Field(False, description="Use the known, past-only and static covariates.")
    loss: Literal["absolute", "squared"] = Field(
        "absolute", description="absolute forecasts the median. squared forecasts the mean, for totals of sparse sales."
    )
    trees: int = Field(200, ge=1, le=20_000, description="The most trees; the validation block decides how many.")
    leaves: int = Field(31, ge=2, le=1_024, description="Leaves in a tree.")
    learning_rate: float = Field(0.25, gt=0, le=1, description="The share of each tree's correction that is kept.")
    rows: int = Field(120_000, ge=1_000, le=5_000_000, description="The most training rows; more are sampled down.")

    @property
    def uses(self) -> frozenset[Input]:
        covariates: tuple[Input, ...] = ("known", "past", "static") if self.covariates else ()
        return frozenset(("calendar", "holidays", *covariates))

    def objection(self, history: History, context: Context) -> str | None:
        if (~np.isnan(history.values[:, : context.validation_start])).sum(axis=1).max() < 3:
            return "LightGBM needs a series with 3 values before the validation block. Choose fewer origins."
        return None

    def fit(self, history: History, context: Context) -> Forecaster:
        training = history.cut(context.validation_start)
        design = Design.choose(training)
        validation = self._examples(design, history, context.validation_start, VALIDATION_ROWS, context.seed)
        most_trees = self.trees if validation else min(self.trees, UNVALIDATED_TREES)
        return self.learn(design, training, context, validation, most_trees)

    def learn(
        self, design: Design, history: History, context: Context, validation: Examples | None, most_trees: int
    ) -> "Trees":
        """Learn from all of `history`, choosing the number of trees on `validation`."""
        training = self._examples(design, history, 0, self.rows, context.seed)
        if training is None:
            return Trees(self, context, design, None, None, 0)
        start = LinearStart.fit(training, history.horizon)

        def report(count: int, training_loss: float, validation_loss: float | None) -> None:
            if history.steps > context.validation_start:
                context.report(Progress(FIRST_FIT_SHARE + (1 - FIRST_FIT_SHARE) * count / most_trees))
            else:
                context.report(Progress(FIRST_FIT_SHARE * count / most_trees, count, training_loss, validation_loss))

        parameters = self._parameters(training.table, context.seed)
        booster, count = grow(training, validation, start, parameters, most_trees, report)
        trees = Trees(self, context, design, start, booster, count)
        context.details.update(trees=count, training_rows=len(training.table))
        context.details["explanation"] = trees.explain(training.thinned(EXPLAINED_ROWS).table)
        return trees

    def _examples(self, design: Design, history: History, first_origin: int, most: int, seed: int) -> Examples | None:
        """At most `most` rows from origins at or after `first_origin`; None if there is nothing to learn."""
        starts, ends = spans(history.values)
        firsts = np.maximum(starts + np.clip((ends - starts) // 3, 1, 2 * design.periods[0]), first_origin)
        fewest, widest = (min(steps, history.horizon) for steps in STEPS_A_WINDOW)
        rows, origins = draw(firsts, ends, most // fewest, seed)
        if not len(rows):
            return None
        width = min(most // len(rows), history.horizon if first_origin else widest)
        offsets = np.random.default_rng(seed).random((len(rows), width))
        ahead = ((np.arange(width) + offsets) * history.horizon / width).astype(int)
        table = Table.join(list(design.tables(history, rows, origins, ahead)))
        steps = table.origins + table.ahead
        actual = history.values[table.series, np.minimum(steps, history.steps - 1)]
        usable = np.flatnonzero((steps < history.steps) & ~np.isnan(actual) & (table.scale > 0))
        if not len(usable):
            return None
        table, actual = table.take(usable), actual[usable]
        wanted = np.clip((actual - table.base) / table.scale, -LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)
        floored = (actual == 0) & ~(history.values < 0).any(axis=1)[table.series]
        return Examples(table, wanted, np.where(floored, 0, -np.inf).astype(np.float32), self.loss == "squared")

    def _parameters(self, table: Table, seed: int) -> dict[str, Any]:
        # One value is the answer to several rows, and a leaf must not get away with remembering it.
        repeats = len(table) / table.distinct_steps
        return {
            "objective": "none",
            "metric": "none",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": round(LEAF_VALUES * repeats),
            "lambda_l2": 10.0,
            "feature_fraction": 0.35,
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }


@dataclass(frozen=True, eq=False)
class Trees(Forecaster):
    model: Boosting
    context: Context
    design: Design
    start: LinearStart | None  # None if no series ever departed from its base forecast
    booster: "Booster | None"
    count: int

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        rows, order = np.unique(history.targets, return_inverse=True)
        ahead = np.broadcast_to(np.arange(history.horizon), (len(rows) * len(origins), history.horizon))
        tables = self.design.tables(history, rows.repeat(len(origins)), np.tile(origins, len(rows)), ahead)
        point = np.concatenate([table.base + table.scale * self._correction(table) for table in tables])
        return Forecast(point.reshape(len(rows), len(origins), -1)[order].swapaxes(0, 1))

    def extend(self, history: History) -> Forecaster:
        return self.model.learn(Design.choose(history), history, self.context, None, self.count)

    def explain(self, table: Table) -> dict[str, Any]:
        """Each group of features' share of the mean absolute contribution."""
        contributions = np.zeros(table.matrix.shape)
        if self.booster:
            contributions += np.asarray(self.booster.predict(table.matrix.T, 0, self.count, pred_contrib=True)).T[:-1]
        if self.start:
            linear = self.start.contributions(table)
            contributions[: len(linear)] += linear
        groups: Counter[str] = Counter()
        for feature, values in zip(table.features, contributions, strict=True):
            groups[feature.group] += np.abs(values).mean()
        total = sum(groups.values()) or 1.0
        return {"title": "What moves the forecast", "values": {k: float(v / total) for k, v in groups.most_common()}}

    def _correction(self, table: Table) -> np.ndarray:
        correction = self.start.predict(table) if self.start else np.zeros(len(table))
        if self.booster:
            correction += self.booster.predict(table.matrix.T, num_iteration=self.count)
        return correction
