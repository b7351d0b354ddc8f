"""The course module's points, each shown by real runs on the simulated pharmacy."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.options import RunOptions
from tccast.core.words import counted
from tccast.results.recipe import Recipe
from tccast.runs.suite import Suite, SuiteResults
from tccast.teaching.examples import MODULE_TASK
from tccast.workflows.comparing import propose
from tccast.workflows.loading import load


@dataclass(frozen=True)
class Lesson:
    title: str
    claim: str  # what the module teaches
    recipe: Recipe
    conclude: Callable[[pd.DataFrame], str]  # from the MAE by case and model
    cases: Callable[[], dict[str, Dataset]] = lambda: {"one store": load("pharmacy")}
    across: str = ""  # what changes from one case to the next

    def suite(self) -> Suite:
        return Suite.of("lesson", self.title, {case: propose(self.recipe, data) for case, data in self.cases().items()})

    def conclusion(self, results: SuiteResults) -> str:
        return self.conclude(
            results.table().pivot(index="case", columns="model", values="mae").loc[list(results.cases)]
        )


def _change(value: float, reference: float) -> str:
    return f"{abs(value / reference - 1):.0%} {'below' if value < reference else 'above'}"


def _losses_found(errors: pd.DataFrame) -> str:
    by_mae, by_mse = errors.iloc[0][["lstm@mae", "lstm@mse"]]
    return (
        f"Trained on MAE, the LSTM's test MAE is {by_mae:.2f}; trained on MSE it is {by_mse:.2f}. "
        "MAE aims at the median and MSE at the mean, so they part ways as far as the sales are skewed. "
        "Weigh the gap against the ± between seeds."
    )


def _stores() -> dict[str, Dataset]:
    chain = load("pharmacy-chain")
    return {counted(count, "store"): chain.select(chain.series[:count]) for count in (1, 10, 50, 200)}


def _stores_found(errors: pd.DataFrame) -> str:
    network = errors["temporal_transformer"]
    return (
        f"The Transformer's MAE on the first store goes from {network.iloc[0]:.2f} alone to {network.iloc[-1]:.2f} "
        f"with {errors.index[-1]}. That is "
        f"{_change(network.iloc[-1], errors['lightgbm'].iloc[-1])} single-store LightGBM."
    )


def _histories() -> dict[str, Dataset]:
    store = load("pharmacy")
    return {counted(years, "year"): store.between(store.steps - 365 * years, store.steps) for years in (1, 2, 3, 4)}


def _histories_found(errors: pd.DataFrame) -> str:
    best = errors[["lstm", "temporal_transformer"]].min(axis=1)
    first, last = (_change(best.iloc[end], errors["lightgbm"].iloc[end]) for end in (0, -1))
    return (
        f"On the same test days, the better network's MAE is {first} LightGBM's with {errors.index[0]} of data, and "
        f"{last} it with {errors.index[-1]}."
    )


def _zero_shot_found(errors: pd.DataFrame) -> str:
    row = errors.iloc[0]
    fitted = row.drop(["chronos", "seasonal_naive"])
    return (
        f"With no training, Chronos' MAE is {_change(row['chronos'], row['seasonal_naive'])} seasonal naive's. "
        f"{(fitted < row['chronos']).sum()} of the {len(fitted)} fitted models do better. It cannot have seen this "
        "series, which is simulated."
    )


LESSONS = {
    "loss": Lesson(
        "MAE or MSE",
        "Train on MAE: MSE makes a network cautious about peaks.",
        Recipe(
            task=MODULE_TASK,
            options=RunOptions(repeats=3),
            models=("lstm@mae", "lstm@mse"),
            settings={"lstm@mae": {"loss": "mae"}, "lstm@mse": {"loss": "mse"}},
            titles={"lstm@mae": "LSTM trained on MAE", "lstm@mse": "LSTM trained on MSE"},
        ),
        _losses_found,
    ),
    "stores": Lesson(
        "More stores",
        "A Transformer overfits one store, and edges LightGBM once it learns from 200.",
        Recipe(
            task=MODULE_TASK,
            models=("lightgbm", "temporal_transformer"),
            settings={"lightgbm": {"scope": "scored"}},
            titles={"lightgbm": "LightGBM (single store)"},
        ),
        _stores_found,
        _stores,
        "stores learnt from",
    ),
    "history": Lesson(
        "More history",
        "On a short history, LightGBM beats a network by a wide margin.",
        Recipe(task=MODULE_TASK, models=("lightgbm", "lstm", "temporal_transformer")).with_task(lookback=56, origins=6),
        _histories_found,
        _histories,
        "history",
    ),
    "zero_shot": Lesson(
        "Zero-shot",
        "A pretrained model is a floor: no fitting, and about as good as SARIMA.",
        Recipe(task=MODULE_TASK, models=("sarima", "lightgbm", "lstm", "chronos")),
        _zero_shot_found,
    ),
}
