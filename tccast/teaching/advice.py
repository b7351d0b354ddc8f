"""Will deep learning pay here? The course module's conditions, checked on the steps before the first origin."""

import numpy as np
from pydantic import BaseModel

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY, YEAR
from tccast.core.series import centred, observed_counts
from tccast.core.task import Task
from tccast.core.words import counted
from tccast.data.seasonality import sampled
from tccast.evaluation.metrics import METRICS
from tccast.models.catalogue import find
from tccast.results.results import Results

MANY_SERIES, FEW_SERIES = 100, 20
LONG_SERIES = 5_000
RICH_REGRESSORS = 10
STABLE_SHARE = 0.8
PAYS_BY = 0.05  # inside this margin, the module counts the cheaper model as the winner


class Condition(BaseModel, frozen=True):
    name: str
    found: str
    rule: str
    vote: int  # 1 for deep learning, -1 against, 0 neither

    @property
    def lean(self) -> str:
        return ("against", "neither", "for")[self.vote + 1]


class Advice(BaseModel, frozen=True):
    conditions: tuple[Condition, ...]
    models: tuple[str, ...]

    @property
    def pays(self) -> bool:
        return sum(condition.vote for condition in self.conditions) > 0

    @property
    def answer(self) -> str:
        reasons = [one.found for one in self.conditions if one.vote == (1 if self.pays else -1)]
        because = "; ".join(reasons) or "none of the conditions for it is met"
        return f"Deep learning {'may well' if self.pays else 'will probably not'} pay here: {because}."


def advise(dataset: Dataset, task: Task) -> Advice:
    values = sampled(dataset.values[:, : task.first_origin], task.first_origin)
    count, length = len(dataset.series), int(np.median(observed_counts(values)))
    regressors, seconds = len(dataset.covariates), dataset.grid.seconds
    dense = seconds is not None and seconds < DAY and length * seconds >= YEAR
    stable = stable_share(sampled(values), task.season)
    rows = (
        ("Series", f"{count:,} series", f"For: {MANY_SERIES} or more related series.", int(count >= MANY_SERIES)),
        (
            "Length",
            f"{length:,} values a series",
            f"For: {LONG_SERIES:,} or more. Against: fewer, in under {FEW_SERIES} series.",
            1 if length >= LONG_SERIES else -(count < FEW_SERIES or count * length < 2 * LONG_SERIES),
        ),
        (
            "Regressors",
            counted(regressors, "covariate"),
            f"For: {RICH_REGRESSORS} or more.",
            int(regressors >= RICH_REGRESSORS),
        ),
        ("Frequency", f"{dataset.grid.label} data", "For: finer than daily, over a year or more.", int(dense)),
        (
            "Stable season",
            f"a fixed season and a slow trend explain {stable:.0%}",
            f"Against: {STABLE_SHARE:.0%} or more of the variance, without rich regressors.",
            -(stable >= STABLE_SHARE and regressors < RICH_REGRESSORS),
        ),
    )
    conditions = tuple(Condition(name=name, found=found, rule=rule, vote=vote) for name, found, rule, vote in rows)
    advice = Advice(conditions=conditions, models=())
    return advice.model_copy(update={"models": _proposal(dataset, values, length, advice.pays)})


def hindsight(results: Results) -> str:
    """Whether the advice held; empty if no network ran. Pretrained models and ensembles count for neither side."""
    metric = results.metric
    listings = [(row, find(row.entry.model)) for row in results.ranked if row.entry.built_in and row.metric(metric)]
    deep = next((row for row, listing in listings if listing.is_network), None)
    plain = next((row for row, one in listings if one.family in ("Baseline", "Regression", "Classical")), None)
    if deep is None or plain is None:
        return ""
    pays = advise(results.dataset, results.task).pays
    gain = 1 - (deep.metric(metric) or 0.0) / (plain.metric(metric) or 1.0)
    return (
        f"Before the run, deep learning was {'' if pays else 'not '}expected to pay. "
        f"That {'held' if (gain > PAYS_BY) == pays else 'did not hold'}: the best network, "
        f"{deep.entry.title}, has a {abs(gain):.0%} {'lower' if gain > 0 else 'higher'} {METRICS[metric][0]} than "
        f"{plain.entry.title}, and paying takes {PAYS_BY:.0%} lower."
    )


def stable_share(values: np.ndarray, season: int) -> float:
    """The median share of a series' variance that a cubic trend and one fixed seasonal profile explain."""
    shares = []
    for series in values:
        steps = np.flatnonzero(~np.isnan(series))
        if len(steps) < 2 * season + 8 or np.ptp(series[steps]) == 0:
            continue
        rest = series[steps] - np.polynomial.Polynomial.fit(steps, series[steps], 3)(steps)
        phases = steps % season
        rest -= (np.bincount(phases, rest) / np.maximum(np.bincount(phases), 1))[phases]
        shares.append(1 - (rest**2).sum() / (centred(series[None]) ** 2).sum())
    return float(np.median(shares)) if shares else 0.0


def _proposal(dataset: Dataset, values: np.ndarray, length: int, deep: bool) -> tuple[str, ...]:
    """Cheap models that suit the data, and at least one network, so that the prediction is put to the test."""
    intermittent = (values == 0).sum() > 0.4 * (~np.isnan(values)).sum()
    models = ["linear", "croston" if intermittent else "theta" if length < 200 else "holt_winters", "lightgbm"]
    if dataset.covariates:
        models.append("lightgbm_covariates")
    if not deep:
        return (*models, "lstm")
    second = "tft" if dataset.covariates else "temporal_transformer" if len(dataset.series) >= MANY_SERIES else "tcct_3"
    return (*models, "patchtst", second)
