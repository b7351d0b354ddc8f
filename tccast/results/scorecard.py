"""How one model did on each series."""

from itertools import compress

import numpy as np
import pandas as pd

from tccast.core.series import observed_counts
from tccast.core.task import Task
from tccast.evaluation.metrics import Errors
from tccast.models.catalogue import BASELINE
from tccast.results.analysis import measured
from tccast.results.results import Results

LARGE_BIAS, SMALL_BIAS = 0.05, 0.02  # a small one counts only where it is half of all the error
FEWEST_SEASONS, FEWEST_VALUES = 2, 12


def scorecard(results: Results, model: str | None = None) -> pd.DataFrame:
    """One row a series, the largest error first. `error` is the run's metric, and `best` the best model by it."""
    row, task, dataset = results.chosen(model), results.task, results.dataset
    errors, by_model = row.results[0].errors, measured(results, results.ranked, results.metric, axis=0)
    own, history = by_model[row.entry.name], dataset.values[dataset.rows(task.targets), : task.first_origin]
    flags = {
        "biased": is_biased(errors, task, axis=0),
        "no better than naive": own >= by_model.get(BASELINE, np.inf),
        "too short": observed_counts(history) < max(FEWEST_SEASONS * task.season, FEWEST_VALUES),
    }
    card = pd.DataFrame(
        {
            "model": row.entry.name,
            "error": own,
            "wape": 100 * _ratio(errors.absolute, errors.actual, 0),
            "bias": _ratio(errors.excess, errors.actual, 0),
            "coverage_80": _ratio(errors.covered, errors.count, 0),
            "best": by_model.dropna(how="all").idxmin(axis=1),
            "flags": [", ".join(compress(flags, raised)) for raised in zip(*flags.values(), strict=True)],
        }
    ).set_axis(task.targets)
    # Series that began after the first origin have no score, but must not go missing.
    card = card.reindex(list(dict.fromkeys(results.spec.task_options.score or dataset.series)))
    card = card.fillna({"model": row.entry.name, "flags": "too short"})
    return (
        card.rename_axis("series").reset_index().sort_values("error", ascending=False, kind="stable", ignore_index=True)
    )


def is_biased(errors: Errors, task: Task, axis: int | None = None) -> np.ndarray:
    """Whether the total is off by enough to matter, and by more than errors of that size would leave by chance."""
    excess = np.abs(errors.excess.sum(axis))
    bias = np.abs(_ratio(errors.excess, errors.actual, axis))
    matters = (bias >= LARGE_BIAS) | ((bias >= SMALL_BIAS) & (2 * excess >= errors.absolute.sum(axis)))
    return matters & (excess > 2 * np.sqrt(task.overlap * errors.squared.sum(axis)))


def _ratio(part: np.ndarray, whole: np.ndarray, axis: int | None) -> np.ndarray:
    total = whole.sum(axis)
    return part.sum(axis) / np.where(total > 0, total, np.nan)
