"""How a data set was understood."""

from typing import Any

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.options import TaskOptions
from tccast.core.series import observed_counts
from tccast.core.task import Task
from tccast.data.findings import findings
from tccast.evaluation.planning import plan


def default_task(dataset: Dataset) -> Task | None:
    """None if the data is too short to run anything on."""
    try:
        return plan(dataset, TaskOptions())
    except InputError:
        return None


def inspection(dataset: Dataset) -> dict[str, Any]:
    start, end = (str(value) if isinstance(value, pd.Timestamp) else int(value) for value in dataset.stamps[[0, -1]])
    observed, sums = observed_counts(dataset.values).tolist(), np.nansum(dataset.values, axis=1).tolist()
    task = default_task(dataset)
    return {
        "frequency": dataset.grid.frequency,
        "frequency_label": dataset.grid.label,
        "start": start,
        "end": end,
        "steps": dataset.steps,
        "season": task.season if task else 1,
        "series": [
            {"name": name, "observed": count, "sum": total}
            for name, count, total in zip(dataset.series, observed, sums, strict=True)
        ],
        "covariates": [
            {"name": c.name, "role": c.role, "type": "categorical" if c.categories else "numeric"}
            for c in dataset.covariates
        ],
        "simulated": dataset.about.simulated,
        "notes": [*dataset.about.notes, *findings(dataset)],
    }
