"""Choosing the lookback on validation origins."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.evaluation.planning import plan
from tccast.models.catalogue import BASELINE, find
from tccast.results.recipe import Recipe
from tccast.runs.suite import Suite, SuiteResults
from tccast.workflows.comparing import propose

FACTORS = (0.25, 0.5, 1, 2, 4, 8)
MOST_ORIGINS = 24


class Sweep:
    """The recipe's windowed models at several lookbacks, on the data as it stood at the first scored origin."""

    def __init__(self, recipe: Recipe, dataset: Dataset, lookbacks: tuple[int, ...] = ()) -> None:
        # The lookback that is being chosen must not change the candidates.
        task = plan(dataset, recipe.with_task(lookback=None).task)
        names = [name for name in recipe.models or () if find(name.partition("@")[0]).windowed]
        room = task.first_origin - task.validation_start - task.horizon
        step = max(task.horizon, room // MOST_ORIGINS)
        known = dataset.between(0, task.first_origin)
        settled = {"horizon": task.horizon, "season": task.season, "metric": task.metric, "score": task.targets}
        origins = {"protocol": "rolling", "refit": False, "fits": 1, "origins": max(room // step + 1, 1), "step": step}
        base = (
            recipe.with_models(names or ["linear"]).with_task(**settled, **origins, lookback=None).with_options(name="")
        )
        longest = (plan(known, base.task).validation_start - task.horizon) // 2
        candidates = {max(1, round(task.lookback * factor)) for factor in FACTORS}
        self.lookbacks = sorted(set(lookbacks) or {length for length in candidates if length <= min(longest, 1024)})
        if len(self.lookbacks) < 2:
            raise InputError(
                "A sweep takes at least two lookbacks, and the history is too short to hold them.", "horizon"
            )
        self._cases = {f"lookback {length}": length for length in self.lookbacks}
        proposals = {case: propose(base.with_task(lookback=length), known) for case, length in self._cases.items()}
        self.suite = Suite.of("sweep", f"Lookbacks for {dataset.about.title}", proposals, made_from=dataset.fingerprint)

    def table(self, results: SuiteResults) -> pd.DataFrame:
        table = results.table()
        table = table.assign(lookback=table["case"].map(self._cases), metric=table["ranked_by"])
        return table[["lookback", "model", "title", "metric", "error"]]

    def best(self, results: SuiteResults) -> int | None:
        """The lookback with the lowest error in geometric mean over the models."""
        errors = self.table(results).pivot(index="lookback", columns="model", values="error")
        errors = errors.drop(columns=BASELINE, errors="ignore").dropna()
        return None if errors.empty else int(np.log(errors + 1e-30).mean(axis=1).idxmin())
