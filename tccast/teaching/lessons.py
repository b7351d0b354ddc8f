"""The course module's points, each shown by real runs on the simulated pharmacy."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import pandas as pd

from tccast.core.options import RunOptions, TaskOptions
from tccast.core.words import counted
from tccast.runs.jobs.job import ACTIVE, Job
from tccast.runs.store.folder import suite_folder
from tccast.runs.store.provenance import cache_key
from tccast.runs.suite import Suite, SuiteState
from tccast.runs.workers import shuffling
from tccast.workflows.comparing import Comparison
from tccast.workflows.loading import load

_TASK = TaskOptions(horizon=28, lookback=90, metric="mae", score=("store_001",))


@dataclass(frozen=True)
class Lesson:
    title: str
    claim: str  # what the module teaches
    across: str  # what changes from one run to the next; empty for a single run
    comparisons: Callable[[], dict[str, Comparison]]
    conclude: Callable[[pd.DataFrame], str]  # from the MAE by case and model

    def suite(self) -> Suite:
        return Suite(self.comparisons())

    def table(self, state: SuiteState) -> pd.DataFrame:
        records = [
            (case, row.entry.name, row.entry.title, row.metric("mae"), row.spread("mae"))
            for case, run in state.states.items()
            for row in run.ranked
        ]
        return pd.DataFrame(records, columns=[self.across or "case", "model", "title", "mae", "mae_sd"])

    def conclusion(self, state: SuiteState) -> str:
        errors = self.table(state).pivot(index=self.across or "case", columns="model", values="mae")
        return self.conclude(errors.loc[list(state.states)])


def _change(value: float, reference: float) -> str:
    return f"{abs(value / reference - 1):.0%} {'below' if value < reference else 'above'}"


def _losses() -> dict[str, Comparison]:
    settings = {f"lstm@{loss}": {"loss": loss} for loss in ("mae", "mse")}
    titles = {name: f"LSTM trained on {changes['loss'].upper()}" for name, changes in settings.items()}
    return {"one store": Comparison(load("pharmacy"), list(settings), _TASK, RunOptions(repeats=3), settings, titles)}


def _losses_found(errors: pd.DataFrame) -> str:
    by_mae, by_mse = errors.iloc[0][["lstm@mae", "lstm@mse"]]
    return (
        f"Trained on MAE, the LSTM's test MAE is {by_mae:.2f}; trained on MSE it is {by_mse:.2f}. "
        "MAE aims at the median and MSE at the mean, so they part ways as far as the sales are skewed. "
        "Weigh the gap against the ± between seeds."
    )


def _stores() -> dict[str, Comparison]:
    chain = load("pharmacy-chain")
    return {
        counted(count, "store"): Comparison(
            chain.select(chain.series[:count]),
            ["lightgbm", "temporal_transformer"],
            _TASK,
            settings={"lightgbm": {"scope": "scored"}},
            titles={"lightgbm": "LightGBM (single store)"},
        )
        for count in (1, 10, 50, 200)
    }


def _stores_found(errors: pd.DataFrame) -> str:
    network = errors["temporal_transformer"]
    return (
        f"The Transformer's MAE on the first store goes from {network.iloc[0]:.2f} alone to {network.iloc[-1]:.2f} "
        f"with {errors.index[-1]}. That is "
        f"{_change(network.iloc[-1], errors['lightgbm'].iloc[-1])} single-store LightGBM."
    )


def _histories() -> dict[str, Comparison]:
    store = load("pharmacy")
    return {
        counted(years, "year"): Comparison(
            store.between(store.steps - 365 * years, store.steps),
            ["lightgbm", "lstm", "temporal_transformer"],
            _TASK.model_copy(update={"lookback": 56, "origins": 6}),
        )
        for years in (1, 2, 3, 4)
    }


def _histories_found(errors: pd.DataFrame) -> str:
    best = errors[["lstm", "temporal_transformer"]].min(axis=1)
    first, last = (_change(best.iloc[end], errors["lightgbm"].iloc[end]) for end in (0, -1))
    return (
        f"On the same test days, the better network's MAE is {first} LightGBM's with {errors.index[0]} of data, and "
        f"{last} it with {errors.index[-1]}."
    )


def _zero_shot() -> dict[str, Comparison]:
    return {"one store": Comparison(load("pharmacy"), ["sarima", "lightgbm", "lstm", "chronos"], _TASK)}


def _zero_shot_found(errors: pd.DataFrame) -> str:
    row = errors.iloc[0]
    fitted = row.drop(["chronos", "seasonal_naive"])
    return (
        f"With no training, Chronos' MAE is {_change(row['chronos'], row['seasonal_naive'])} seasonal naive's. "
        f"{(fitted < row['chronos']).sum()} of the {len(fitted)} fitted models do better. It cannot have seen this "
        "series, which is simulated."
    )


LESSONS = {
    "loss": Lesson("MAE or MSE", "Train on MAE: MSE makes a network cautious about peaks.", "", _losses, _losses_found),
    "stores": Lesson(
        "More stores",
        "A Transformer overfits one store, and edges LightGBM once it learns from 200.",
        "stores learnt from",
        _stores,
        _stores_found,
    ),
    "history": Lesson(
        "More history",
        "On a short history, LightGBM beats a network by a wide margin.",
        "history",
        _histories,
        _histories_found,
    ),
    "zero_shot": Lesson(
        "Zero-shot",
        "A pretrained model is a floor: no fitting, and about as good as SARIMA.",
        "",
        _zero_shot,
        _zero_shot_found,
    ),
}


class ShuffledSplit:
    """The one computation that leaks on purpose. It is no run, so it never appears in the history."""

    def __init__(self) -> None:
        self.job = Job(suite_folder(cache_key("shuffled split")))
        self._path = self.job.folder / "errors.json"

    def errors(self) -> dict[str, float] | None:
        return json.loads(self._path.read_bytes()) if self._path.exists() else None

    @property
    def active(self) -> bool:
        return self.job.status in ACTIVE and not self._path.exists()

    def start(self) -> Self:
        if not self._path.exists():
            self.job.start(partial(shuffling.work, self._path))
        return self
