"""A series against each of its covariates."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.series import means, observed_counts
from tccast.data.exploration.stretch import NothingToShow

MOST_GROUPS = 20


def is_flag(covariate: Covariate) -> bool:
    """Whether it is only ever off (0) or on (1), as a promotion is."""
    if covariate.role == "static" or covariate.categories:
        return False
    values = covariate.values
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def values_of(covariate: Covariate, dataset: Dataset, row: int) -> np.ndarray:
    """[steps], of a covariate that changes over time."""
    return covariate.select(np.array([row])).resized(dataset.steps).values[0]


def pairs(dataset: Dataset, row: int, covariate: Covariate) -> pd.DataFrame:
    """`covariate` and `target` at each step. A static covariate has a row for each series, with that series' mean."""
    if covariate.role == "static":
        inputs = np.broadcast_to(covariate.values[:, 0], len(dataset.series))
        target = np.where(observed_counts(dataset.values) > 0, means(dataset.values), np.nan)
    else:
        inputs, target = values_of(covariate, dataset, row), dataset.values[row]
    table = pd.DataFrame({"covariate": inputs, "target": target}).dropna()
    if table["covariate"].nunique() < 2:
        raise NothingToShow(f"'{covariate.name}' never changes where there are values, so it can explain nothing.")
    if names := ("off", "on") if is_flag(covariate) else covariate.categories:
        table["covariate"] = pd.Categorical.from_codes(table["covariate"].astype(int), names)
    return table


def by_group(table: pd.DataFrame) -> pd.DataFrame:
    """The count, mean and quartiles of the target in each of the commonest categories of `pairs`."""
    groups = table.groupby("covariate", observed=True)["target"]
    summary = groups.agg(["count", "mean", "median"]).assign(low=groups.quantile(0.25), high=groups.quantile(0.75))
    return summary.nlargest(MOST_GROUPS, "count").sort_index()
