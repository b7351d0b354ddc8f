"""The TCCT paper's five experiments, and whether a run of them bears its claims out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.options import RunOptions, StudyOptions, TaskOptions
from tccast.core.words import counted
from tccast.models.catalogue import BASELINE, find
from tccast.report.wording import number
from tccast.results.significance import spread_interval, welch_interval
from tccast.runs.suite import Suite, SuiteState
from tccast.workflows.comparing import Comparison

YARDSTICKS = (BASELINE, "linear")
MOST_CHANNELS = 64
EQUAL_WITHIN = 0.02  # "keeps the accuracy" is read as at most 2% more MSE
# For each effort: the lookback, the horizons, and the growing lookbacks. The paper's own lookback is 384.
GRIDS = {
    "quick": (96, (24, 48, 96), (96, 192, 384)),
    "standard": (192, (24, 48, 96, 192), (96, 192, 384, 768)),
    "paper": (384, (48, 96, 192, 384, 720), (96, 192, 384, 768)),
}
Outcome = Literal["supports", "contradicts", "cannot tell"]


@dataclass(frozen=True)
class Case:
    mode: Literal["univariate", "multivariate"]
    horizon: int
    lookback: int

    @property
    def label(self) -> str:
        return f"{self.mode}, horizon {self.horizon}, lookback {self.lookback}"


@dataclass(frozen=True)
class Claim:
    """`model` has less than `rival` of: MSE, MSE or the same, growth of MSE with the lookback, or spread over seeds."""

    text: str
    model: str
    rival: str
    kind: Literal["lower", "no_higher", "growth", "spread"] = "lower"


@dataclass(frozen=True)
class Finding:
    claim: str
    outcome: Outcome
    evidence: str


@dataclass(frozen=True)
class Design:
    title: str
    summary: str
    models: tuple[str, ...]
    claims: tuple[Claim, ...]
    univariate: bool = True  # as well as multivariate
    grows: bool = False  # the lookback


_FIVE = ("informer", "informer_plus", "tcct_1", "tcct_2", "tcct_3")
DESIGNS = {
    "ablation": Design(
        "Ablation across horizons",
        "Adds the three parts to Informer one at a time.",
        _FIVE,
        (
            Claim("CSPAttention keeps or improves Informer's accuracy", "tcct_1", "informer", "no_higher"),
            Claim("Dilated causal convolution improves it further", "tcct_2", "tcct_1"),
            Claim("TCCT III beats Informer", "tcct_3", "informer"),
            Claim("TCCT III beats Informer+", "tcct_3", "informer_plus"),
        ),
    ),
    "lengths": Design(
        "Growing input length",
        "Lengthens the lookback at horizons 48 and 96.",
        ("informer", "informer_plus", "tcct_3"),
        (
            Claim("TCCT III beats Informer across input lengths", "tcct_3", "informer"),
            Claim("TCCT III beats Informer+ across input lengths", "tcct_3", "informer_plus"),
            Claim("A longer input hurts TCCT III less than Informer", "tcct_3", "informer", "growth"),
        ),
        univariate=False,
        grows=True,
    ),
    "transformers": Design(
        "Transformer and LogTrans",
        "Each with and without the three parts.",
        ("transformer", "transformer_tcct", "logtrans", "logtrans_tcct"),
        (
            Claim("TCCT improves the canonical Transformer", "transformer_tcct", "transformer"),
            Claim("TCCT improves LogTrans", "logtrans_tcct", "logtrans"),
        ),
        univariate=False,
    ),
    "appendix": Design(
        "Variants IV to VI",
        "Dilation and passthrough without CSPAttention, together and alone.",
        ("informer", "tcct_1", "tcct_4", "tcct_5", "tcct_6"),
        (
            Claim("Passthrough alone beats Informer", "tcct_5", "informer"),
            Claim("Dilated causal convolution alone beats Informer", "tcct_6", "informer"),
            Claim("The two together beat Informer", "tcct_4", "informer"),
            Claim("Passthrough does more than CSPAttention", "tcct_5", "tcct_1"),
            Claim("Passthrough does more than dilation", "tcct_5", "tcct_6"),
        ),
    ),
    "stability": Design(
        "Stability over repeats",
        "How much the MSE moves with the seed.",
        _FIVE,
        (
            Claim("Passthrough is steadier than full distilling", "tcct_3", "informer_plus", "spread"),
            Claim("Informer is steadier than Informer+", "informer", "informer_plus", "spread"),
        ),
    ),
}


class Study:
    """One experiment on one data set. The univariate cases forecast its last series: on ETT, the oil temperature."""

    def __init__(self, name: str, dataset: Dataset, options: StudyOptions) -> None:
        self.design, self.dataset, self.options = DESIGNS[name], dataset, options
        if len(dataset.series) > MOST_CHANNELS:
            raise InputError(
                f"A study reads all series as the channels of one network, and takes at most {MOST_CHANNELS}; "
                f"this data has {len(dataset.series):,}. Keep fewer, with --series or --target."
            )
        self.cases = {case.label: case for case in self._cases()}
        self.suite = Suite({label: self._comparison(case) for label, case in self.cases.items()})
        for label, draft in self.suite.drafts.items():
            for reason in draft.objections.values():
                raise InputError(f"The case '{label}' does not fit this data. {reason}")

    def _cases(self) -> list[Case]:
        lookback, horizons, lengths = GRIDS[self.options.effort]
        horizons = self.options.horizons or ((48, 96) if self.design.grows else horizons)
        lookbacks = self.options.lookbacks or (lengths if self.design.grows else (lookback,))
        several = len(self.dataset.series) > 1
        modes: list[Any] = ["univariate"] * (self.design.univariate or not several) + ["multivariate"] * several
        return [Case(*parts) for parts in product(modes, sorted(horizons), sorted(lookbacks))]

    def _comparison(self, case: Case) -> Comparison:
        dataset = self.dataset if case.mode == "multivariate" else self.dataset.select(self.dataset.series[-1:])
        return Comparison(
            replace(dataset, covariates=()),
            [*YARDSTICKS, *self.design.models],
            TaskOptions(horizon=case.horizon, lookback=case.lookback, protocol="paper"),
            RunOptions(name=f"{self.design.title}: {case.label}", **self.options.model_dump(exclude=_GRID_OPTIONS)),
            settings={model: {"mode": case.mode} for model in self.design.models},
        )

    def table(self, state: SuiteState) -> pd.DataFrame:
        """One row for each finished model in each case: the mean, deviation and coefficient of variation of its MSE."""
        records = [
            {
                "case": label,
                **vars(self.cases[label]),
                "model": row.entry.name,
                "mse": (mse := row.metric("mse") or 0.0),
                "mse_sd": (spread := row.spread("mse")),
                "mse_cv": spread / mse if spread is not None and mse else None,
                "mae": row.metric("mae"),
                "seconds": row.seconds,
            }
            for label, run in state.states.items()
            for row in run.rows
            if row.done
        ]
        return pd.DataFrame(records, columns=_COLUMNS)

    def wins(self, state: SuiteState) -> dict[str, int]:
        """In how many of the finished cases each network has the lowest mean MSE of the networks."""
        table = self.table(state)
        means = table.pivot(index="case", columns="model", values="mse").reindex(columns=self.design.models).dropna()
        winners = means.idxmin(axis=1).tolist() if len(means) else []
        return {model: winners.count(model) for model in self.design.models}

    def findings(self, state: SuiteState) -> list[Finding]:
        return [self._judge(claim, state) for claim in self.design.claims]

    def yardstick(self, state: SuiteState) -> str:
        """How the networks stand against the two simple models, which the paper does not report."""
        means = self.table(state).pivot(index="case", columns="model", values="mse")
        means = means.reindex(columns=[*YARDSTICKS, *self.design.models]).dropna()
        best = means[list(self.design.models)].min(axis=1)
        counts = (f"{find(name).title.lower()} in {(best < means[name]).sum()}" for name in YARDSTICKS)
        return f"Of {counted(len(means), 'case')}, the best network beats {' and '.join(counts)}."

    def summary(self, state: SuiteState) -> dict[str, Any]:
        table = self.table(state)
        return {
            "study": self.design.title,
            "data": self.dataset.about.title,
            "status": state.status,
            "results": table.astype(object).where(table.notna(), None).to_dict("records"),
            "wins": self.wins(state),
            "findings": [vars(finding) for finding in self.findings(state)],
            "yardstick": self.yardstick(state),
            "problems": state.problems,
        }

    def _judge(self, claim: Claim, state: SuiteState) -> Finding:
        rows = [[run.row(name) for run in state.states.values()] for name in (claim.model, claim.rival)]
        if not state.states or not all(row.done for own in rows for row in own):
            return Finding(claim.text, "cannot tell", "Some of its cases have no result.")
        mse = np.array([[[scores["mse"] for scores in row.by_seed] for row in own] for own in rows], dtype=float)
        return judge(claim, list(self.cases.values()), *np.log(np.maximum(mse, 1e-30)))


_GRID_OPTIONS = {"horizons", "lookbacks"}
_COLUMNS = ["case", "mode", "horizon", "lookback", "model", "mse", "mse_sd", "mse_cv", "mae", "seconds"]


def judge(claim: Claim, cases: Sequence[Case], model: np.ndarray, rival: np.ndarray) -> Finding:
    """From log MSE [cases, seeds]. Cases are averaged within a seed, so the interval rests on the seeds alone."""
    if model.shape[1] < 2:
        return Finding(claim.text, "cannot tell", "One seed shows no spread. Use at least 3 repeats.")
    titles = find(claim.model).title, find(claim.rival).title
    if claim.kind == "spread":
        low, high = spread_interval(model, rival)
        evidence = f"{titles[0]} varies {low:.2f} to {high:.2f} times as much as {titles[1]} between seeds (95%)."
        return Finding(claim.text, _outcome(np.log(low + 1e-30), np.log(high + 1e-30)), evidence)
    weights = _weights(claim, cases)
    if not weights.any():
        return Finding(claim.text, "cannot tell", "It takes at least two lookbacks.")
    low, high = welch_interval(weights @ model, weights @ rival)
    middle, lower, upper = np.expm1([(low + high) / 2, low, high])
    what = "growth in MSE from the shortest lookback to the longest" if claim.kind == "growth" else "MSE"
    evidence = f"{titles[0]}'s {what} is {middle:+.1%} against {titles[1]}'s (95%: {lower:+.1%} to {upper:+.1%})."
    if claim.kind != "growth":
        evidence += f" It is lower in {(np.exp(model).mean(1) < np.exp(rival).mean(1)).sum()} of {len(cases)} cases."
    allowance = np.log1p(EQUAL_WITHIN) * (claim.kind == "no_higher")
    return Finding(claim.text, _outcome(low - allowance, high - allowance), evidence)


def _weights(claim: Claim, cases: Sequence[Case]) -> np.ndarray:
    lookbacks = np.array([case.lookback for case in cases])
    if claim.kind != "growth":
        return np.full(len(cases), 1 / len(cases))
    longest, shortest = lookbacks == lookbacks.max(), lookbacks == lookbacks.min()
    return longest / longest.sum() - shortest / shortest.sum()


def _outcome(low: float, high: float) -> Outcome:
    return "supports" if high < 0 else "contradicts" if low > 0 else "cannot tell"


def cells(study: Study, state: SuiteState) -> tuple[list[str], Mapping[str, list[str]]]:
    """The study as a grid of text: the models' names, and a row for each case and for the win counts."""
    models, table = [*YARDSTICKS, *study.design.models], study.table(state).set_index(["case", "model"])
    steady = any(claim.kind == "spread" for claim in study.design.claims)

    def cell(case: str, model: str) -> str:
        if (case, model) not in table.index:
            return state.states[case].row(model).status if state.states else ""
        row = table.loc[case, model]
        spread = "" if pd.isna(row["mse_cv"]) else f" ±{number(row['mse_sd'], 2)}" + f" ({row['mse_cv']:.1%})" * steady
        return f"{number(row['mse'])}{spread}"

    rows = {case: [cell(case, model) for model in models] for case in study.cases}
    return models, {**rows, "Wins among the networks": ["", "", *map(str, study.wins(state).values())]}
