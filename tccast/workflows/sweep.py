"""Choosing the lookback on validation origins."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tccast.core.errors import InputError
from tccast.evaluation.planning import plan
from tccast.models.catalogue import BASELINE, find
from tccast.runs.suite import Suite, SuiteState
from tccast.workflows.comparing import Comparison

FACTORS = (0.25, 0.5, 1, 2, 4, 8)
MOST_ORIGINS = 24


class Sweep:
    """The comparison's windowed models at several lookbacks, on the data as it stood at the first scored origin."""

    def __init__(self, comparison: Comparison, lookbacks: tuple[int, ...] = ()) -> None:
        # The lookback that is being chosen must not change the candidates.
        task = plan(comparison.dataset, comparison.task_options.model_copy(update={"lookback": None}))
        names = [name for name in comparison.models if isinstance(name, str) and find(name.partition("@")[0]).windowed]
        names = names or ["linear"]
        room = task.first_origin - task.validation_start - task.horizon
        step = max(task.horizon, room // MOST_ORIGINS)
        known = comparison.dataset.between(0, task.first_origin)
        settled = {"horizon": task.horizon, "season": task.season, "metric": task.metric, "score": task.targets}
        origins = {"protocol": "rolling", "refit": False, "origins": max(room // step + 1, 1), "step": step}
        options = comparison.task_options.model_copy(update={**settled, **origins, "lookback": None})
        longest = (plan(known, options).validation_start - task.horizon) // 2
        candidates = {max(1, round(task.lookback * factor)) for factor in FACTORS}
        self.lookbacks = sorted(set(lookbacks) or {length for length in candidates if length <= min(longest, 1024)})
        if len(self.lookbacks) < 2:
            raise InputError("A sweep takes at least two lookbacks, and the history is too short to hold them.")
        base = Comparison(
            known,
            names,
            run_options=comparison.run_options.model_copy(update={"name": ""}),
            settings={name: changes for name, changes in comparison.settings.items() if name in names},
        )
        self.suite = Suite(
            {
                f"lookback {length}": replace(base, task_options=options.model_copy(update={"lookback": length}))
                for length in self.lookbacks
            }
        )

    def table(self, state: SuiteState) -> pd.DataFrame:
        """lookback, model, title, metric and error."""
        records = [
            (length, row.entry.name, row.entry.title, run.metric, row.metric(run.metric))
            for length, run in zip(self.lookbacks, state.states.values(), strict=False)
            for row in run.rows
            if row.done
        ]
        return pd.DataFrame(records, columns=["lookback", "model", "title", "metric", "error"])

    def best(self, state: SuiteState) -> int | None:
        """The lookback with the lowest error in geometric mean over the models."""
        errors = self.table(state).pivot(index="lookback", columns="model", values="error")
        errors = errors.drop(columns=BASELINE, errors="ignore").dropna()
        return None if errors.empty else int(np.log(errors + 1e-30).mean(axis=1).idxmin())
