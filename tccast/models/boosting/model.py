"""Boosted trees on lags, rolling statistics, calendar and holidays: one model for all series and steps ahead."""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input, PanelModel, Progress
from tccast.core.options import Effort
from tccast.core.series import observed_counts, spans
from tccast.models.boosting.features import LARGEST_FEATURE, FeaturePlan, FeatureTable
from tccast.models.boosting.learning import Examples, LinearStart, grow
from tccast.models.features import holiday_counts
from tccast.models.sampling import draw, evenly

if TYPE_CHECKING:
    from lightgbm import Booster

UNVALIDATED_TREES = 20  # when the validation block has nothing to choose their number on
# How many steps of its horizon a training window is asked about: few in a large panel, for the sake of more windows.
FEWEST_STEPS_A_WINDOW, MOST_STEPS_A_WINDOW = 2, 4
VALIDATION_ROWS = 30_000
LEAF_VALUES = 60  # distinct values of the series in a leaf
EXPLAINED_ROWS = 100
TREE_SHAPE = {"lambda_l2": 10.0, "feature_fraction": 0.35, "max_bin": 63, "bin_construct_sample_cnt": 20_000}
REHEARSAL_ROWS = 40_000  # or a third of the rows if that is more: enough to count the trees and size the band
FIRST_FIT_SHARE = 0.4  # of the progress bar


class Boosting(PanelModel):
    libraries = ("lightgbm",)
    holds_out = True
    seeded = True
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        effort: {"trees": 1_000, "leaves": 63, "learning_rate": 0.1, "rows": 1_000_000}
        for effort in ("standard", "paper")
    }

    covariates: bool = Field(False, description="Use the known, past-only and static covariates.")
    plain: bool = Field(False, description="Trees on lags and the calendar alone: no seasonal base or linear start.")
    loss: Literal["absolute", "squared"] | None = Field(
        None, description="absolute forecasts the median, and squared the mean. Empty: as the run's metric asks."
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
        if observed_counts(history.values[:, : context.validation_start]).max() < 3:
            return "LightGBM needs a series with 3 values before the validation block. Choose fewer origins."
        return None

    def estimate_seconds(self, history: History, context: Context) -> float:
        learnt = min(self.rows, 8 * history.values.size)
        asked = context.origins * len(history.targets) * history.horizon
        return 0.2 + (6e-8 * learnt + 1.5e-8 * asked) * self.trees

    def fit(self, history: History, context: Context) -> Forecaster:
        training = history.cut(context.validation_start)
        plan = FeaturePlan.choose(training, self.plain)
        held = _sample(plan, history, context.validation_start, VALIDATION_ROWS, history.horizon, context.seed)
        validation = self._examples(held, history, context)
        if validation is None:
            context.note("The validation block has nothing to choose the number of trees on, so it is fixed.")
            return self.learn(plan, training, context, None, min(self.trees, UNVALIDATED_TREES))
        return self.learn(plan, training, context, validation, self.trees)

    def learn(
        self, plan: FeaturePlan, history: History, context: Context, validation: Examples | None, most_trees: int
    ) -> "Trees":
        """Learn from all of `history`, choosing the number of trees on `validation`."""
        again = history.steps > context.validation_start
        provisional = context.extends and not again

        def report(count: int, training_loss: float, validation_loss: float | None) -> None:
            if again:  # the second fit has no validation loss to draw
                context.report(Progress(FIRST_FIT_SHARE + (1 - FIRST_FIT_SHARE) * count / most_trees))
            else:
                context.report(Progress(FIRST_FIT_SHARE * count / most_trees, count, training_loss, validation_loss))

        rows = min(self.rows, max(REHEARSAL_ROWS, self.rows // 3)) if provisional else self.rows
        table = _sample(plan, history, 0, rows, MOST_STEPS_A_WINDOW, context.seed)
        training, explained = self._examples(table, history, context), table.take(evenly(len(table), EXPLAINED_ROWS))
        del table
        start, booster, count = None, None, 0
        if training:
            start = LinearStart.fit(training, history.horizon)
            parameters = self._parameters(training.table, context.seed)
            started = time.perf_counter()
            booster, count = grow(training, validation, start, parameters, most_trees, report)
            spent = context.details.get("boosting_seconds", 0) + time.perf_counter() - started
            context.details["boosting_seconds"] = round(spent, 3)
        trees = Trees(self, context, plan, start, booster, count)
        context.details.update(trees=count, training_rows=len(training.table) if training else 0)
        if not provisional and (shares := trees.explain(explained, history)):
            title = f"What moves the forecast off the {'series' if self.plain else 'seasonal'} mean"
            context.details["explanation"] = {"title": title, "values": shares}
        return trees

    def _examples(self, table: FeatureTable, history: History, context: Context) -> Examples | None:
        """The rows that have an answer and something to learn, if there are any."""
        steps = table.origins + table.ahead
        actual = history.values[table.series, np.minimum(steps, history.steps - 1)]
        usable = np.flatnonzero((steps < history.steps) & ~np.isnan(actual) & (table.scale > 0))
        if not len(usable):
            return None
        table, actual = table.take(usable), actual[usable]
        wanted = np.clip((actual - table.base) / table.scale, -LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32)
        floored = (actual == 0) & (np.fmin.reduce(history.values, axis=1)[table.series] >= 0)
        squared = self.loss == "squared" if self.loss else context.aim == "mean"
        return Examples(table, wanted, np.where(floored, 0, -np.inf).astype(np.float32), squared)

    def _parameters(self, table: FeatureTable, seed: int) -> dict[str, Any]:
        # One value is the answer to several rows, and a leaf must not get away with remembering it.
        repeats = len(table) / table.distinct_steps
        return {
            "objective": "none",
            "metric": "none",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": round(LEAF_VALUES * repeats),
            **TREE_SHAPE,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }


@dataclass(frozen=True, eq=False)
class Trees(Forecaster):
    model: Boosting
    context: Context
    plan: FeaturePlan
    start: LinearStart | None  # None if no series ever departed from its base forecast
    booster: "Booster | None"
    count: int

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        rows, order = np.unique(history.targets, return_inverse=True)
        ahead = np.broadcast_to(np.arange(history.horizon), (len(rows) * len(origins), history.horizon))
        tables = self.plan.tables(history, rows.repeat(len(origins)), np.tile(origins, len(rows)), ahead)
        point = np.concatenate([table.base + table.scale * self._correction(table) for table in tables])
        return Forecast(point.reshape(len(rows), len(origins), -1)[order].swapaxes(0, 1))

    def extend(self, history: History) -> Forecaster:
        return self.model.learn(FeaturePlan.choose(history, self.model.plain), history, self.context, None, self.count)

    def explain(self, table: FeatureTable, history: History) -> dict[str, float]:
        """Each group's share of a forecast's absolute contributions, averaged over the table's rows."""
        groups: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(table)))
        for feature, values in zip(table.features, self._contributions(table), strict=True):
            groups[feature.group] += values * table.scale
        effects, steps = self.plan.effects, (np.arange(len(table)), table.origins + table.ahead)
        parts = effects.parts(history, table.series, holiday_counts(history))
        for name, part in zip(effects.inputs.owners, parts, strict=True):
            groups[name] += part[steps] - part.mean(axis=1)
        sizes = np.abs(list(groups.values()))
        shares = (sizes / np.where(sizes.any(axis=0), sizes.sum(axis=0), 1)).sum(axis=1)
        ranked = sorted(zip(groups, shares, strict=True), key=lambda item: -item[1])
        return {name: float(share / shares.sum()) for name, share in ranked if share > 0}

    def _contributions(self, table: FeatureTable) -> np.ndarray:
        """[features, rows]: the trees' SHAP values and the linear start's terms."""
        contributions = np.zeros(table.matrix.shape)
        if self.booster:
            contributions += np.asarray(self.booster.predict(table.matrix.T, 0, self.count, pred_contrib=True)).T[:-1]
        if self.start:
            linear = self.start.contributions(table)
            contributions[: len(linear)] += linear
        return contributions

    def _correction(self, table: FeatureTable) -> np.ndarray:
        correction = self.start.predict(table) if self.start else np.zeros(len(table))
        if self.booster:
            correction += self.booster.predict(table.matrix.T, num_iteration=self.count)
        return correction


def _sample(plan: FeaturePlan, history: History, first_origin: int, most: int, widest: int, seed: int) -> FeatureTable:
    """At most `most` rows from origins at or after `first_origin`, up to `widest` steps from each."""
    starts, ends = spans(history.values)
    # Two seasons of past where a series has them to spare.
    firsts = np.maximum(starts + np.clip((ends - starts) // 3, 1, 2 * plan.periods[0]), first_origin)
    rows, origins = draw(firsts, ends, most // min(FEWEST_STEPS_A_WINDOW, history.horizon), seed)
    if not len(rows):  # a row without an answer still gives the table its columns
        rows, origins = np.array([0]), np.array([history.steps])
    width = min(most // len(rows), widest, history.horizon)
    offsets = np.random.default_rng(seed).random((len(rows), width))
    ahead = ((np.arange(width) + offsets) * history.horizon / width).astype(int)
    return FeatureTable.join(list(plan.tables(history, rows, origins, ahead)))
