"""The TCCT paper's five experiments."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.options import RunOptions, StudyOptions, TaskOptions
from tccast.core.words import counted
from tccast.lab.claims import Case, Claim, Finding, judge
from tccast.models.catalogue import BASELINE, find
from tccast.report.exports import records
from tccast.report.wording import number
from tccast.results.recipe import Recipe
from tccast.runs.run_job import Proposal
from tccast.runs.suite import Suite, SuiteResults
from tccast.workflows.comparing import propose

YARDSTICKS = (BASELINE, "linear")
MOST_CHANNELS = 64
# For each effort: the lookback, the horizons, and the growing lookbacks. The paper's own lookback is 384.
GRIDS = {
    "quick": (96, (24, 48, 96), (96, 192, 384)),
    "standard": (192, (24, 48, 96, 192), (96, 192, 384, 768)),
    "paper": (384, (48, 96, 192, 384, 720), (96, 192, 384, 768)),
}


@dataclass(frozen=True)
class Experiment:
    title: str
    summary: str
    models: tuple[str, ...]
    claims: tuple[Claim, ...]
    univariate: bool = True  # as well as multivariate
    grows: bool = False  # the lookback


_FIVE = ("informer", "informer_plus", "tcct_1", "tcct_2", "tcct_3")
EXPERIMENTS = {
    "ablation": Experiment(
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
    "lengths": Experiment(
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
    "transformers": Experiment(
        "Transformer and LogTrans",
        "Each with and without the three parts.",
        ("transformer", "transformer_tcct", "logtrans", "logtrans_tcct"),
        (
            Claim("TCCT improves the canonical Transformer", "transformer_tcct", "transformer"),
            Claim("TCCT improves LogTrans", "logtrans_tcct", "logtrans"),
        ),
        univariate=False,
    ),
    "appendix": Experiment(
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
    "stability": Experiment(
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
        self.experiment, self.dataset, self.options = EXPERIMENTS[name], dataset, options
        if len(dataset.series) > MOST_CHANNELS:
            raise InputError(
                f"A study reads all series as the channels of one network, and takes at most {MOST_CHANNELS}; "
                f"this data has {len(dataset.series):,}. Keep fewer, with `series` or `target`."
            )
        self.cases = {case.label: case for case in self._cases()}
        proposals = {label: self._propose(case) for label, case in self.cases.items()}
        self.suite = Suite.of("study", f"{self.experiment.title} on {dataset.about.title}", proposals)

    def _cases(self) -> list[Case]:
        lookback, horizons, lengths = GRIDS[self.options.effort]
        horizons = self.options.horizons or ((48, 96) if self.experiment.grows else horizons)
        lookbacks = self.options.lookbacks or (lengths if self.experiment.grows else (lookback,))
        modes: list[Any] = ["univariate", "multivariate"] if self.experiment.univariate else ["multivariate"]
        if len(self.dataset.series) == 1:
            modes = ["univariate"]
        return [Case(*parts) for parts in product(modes, sorted(horizons), sorted(lookbacks))]

    def _propose(self, case: Case) -> Proposal:
        dataset = self.dataset if case.mode == "multivariate" else self.dataset.select(self.dataset.series[-1:])
        options = self.options.model_dump(exclude={"horizons", "lookbacks"})
        recipe = Recipe(
            task=TaskOptions(horizon=case.horizon, lookback=case.lookback, protocol="paper"),
            options=RunOptions(name=f"{self.experiment.title}: {case.label}", **options),
            models=(*YARDSTICKS, *self.experiment.models),
            settings={model: {"mode": case.mode} for model in self.experiment.models},
        )
        proposal = propose(recipe, replace(dataset, covariates=()))
        for reason in proposal.objections.values():
            raise InputError(f"The case '{case.label}' does not fit this data. {reason}")
        return proposal

    def table(self, results: SuiteResults) -> pd.DataFrame:
        """The suite's table with each case's terms, and the coefficient of variation of the MSE."""
        terms = pd.DataFrame([{"case": label, **vars(case)} for label, case in self.cases.items()])
        table = terms.merge(results.table()[["case", "model", "mse", "mse_sd", "mae", "seconds"]])
        return table.assign(mse_cv=table["mse_sd"] / table["mse"].where(table["mse"] > 0))

    def wins(self, results: SuiteResults) -> dict[str, int]:
        """In how many of the finished cases each network has the lowest mean MSE of the networks."""
        means = self._means(results, self.experiment.models)
        winners = means.idxmin(axis=1).tolist() if len(means) else []
        return {model: winners.count(model) for model in self.experiment.models}

    def findings(self, results: SuiteResults) -> list[Finding]:
        return [self._judge(claim, results) for claim in self.experiment.claims]

    def yardstick(self, results: SuiteResults) -> str:
        """How the networks stand against the two simple models, which the paper does not report."""
        means = self._means(results, (*YARDSTICKS, *self.experiment.models))
        best = means[list(self.experiment.models)].min(axis=1)
        counts = (f"{find(name).title.lower()} in {(best < means[name]).sum()}" for name in YARDSTICKS)
        return f"Of {counted(len(means), 'case')}, the best network beats {' and '.join(counts)}."

    def summary(self, results: SuiteResults) -> dict[str, Any]:
        return {
            "study": self.experiment.title,
            "data": self.dataset.about.title,
            "status": results.standing.status,
            "results": records(self.table(results)),
            "wins": self.wins(results),
            "findings": [vars(finding) for finding in self.findings(results)],
            "yardstick": self.yardstick(results),
            "problems": results.standing.problems,
        }

    def cells(self, results: SuiteResults) -> tuple[list[str], Mapping[str, list[str]]]:
        """The study as a grid of text: the models' names, and a row for each case and for the win counts."""
        models, table = [*YARDSTICKS, *self.experiment.models], self.table(results).set_index(["case", "model"])
        steady = any(claim.kind == "spread" for claim in self.experiment.claims)

        def cell(case: str, model: str) -> str:
            if (case, model) not in table.index:
                return results.cases[case].row(model).status if results.cases else ""
            row = table.loc[case, model]
            if pd.isna(row["mse_cv"]):
                return number(row["mse"])
            written = f"{number(row['mse'])} ±{number(row['mse_sd'], 2)}"
            return f"{written} ({row['mse_cv']:.1%})" if steady else written

        rows = {case: [cell(case, model) for model in models] for case in self.cases}
        return models, {**rows, "Wins among the networks": ["", "", *map(str, self.wins(results).values())]}

    def _means(self, results: SuiteResults, models: tuple[str, ...]) -> pd.DataFrame:
        """The MSE by case and model, for the cases in which all of these models have one."""
        return results.table().pivot(index="case", columns="model", values="mse").reindex(columns=models).dropna()

    def _judge(self, claim: Claim, results: SuiteResults) -> Finding:
        rows = [[case.row(name) for case in results.cases.values()] for name in (claim.model, claim.rival)]
        if not results.cases or not all(row.done for own in rows for row in own):
            return Finding(claim.text, "cannot tell", "Some of its cases have no result.")
        mse = np.array([[[scores["mse"] for scores in row.by_seed] for row in own] for own in rows], dtype=float)
        return judge(claim, list(self.cases.values()), *np.log(np.maximum(mse, 1e-30)))


def attention_suite(dataset: Dataset, preset: str, switches: dict[str, Any]) -> Suite:
    """One trained TCCT network, whose result holds its attention maps."""
    trained = propose(Recipe(models=(preset,), settings={preset: switches}), dataset)
    title = f"Attention maps on {dataset.about.title}"
    return Suite.of("maps", title, {"attention": trained}, made_from=dataset.fingerprint)
