"""How large a task may be. Each limit is checked before the memory for it is taken."""

import psutil

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.task import Task

LONGEST_HORIZON = 10_000
LONGEST_LOOKBACK = 20_000
MOST_ORIGINS = 1_000_000
MOST_FORECASTS = 50_000_000  # kept values of one model, each with its quantiles
MOST_WINDOWS = 20_000_000  # origins times scored series, each with its error sums
MEMORY_SHARE = 0.8
DATA_COPIES = 5  # the values, their filled and scaled forms, and temporaries


def check_task(task: Task, kept_origins: int) -> None:
    series = len(task.targets)
    shorter = "Shorten it, or resample to longer steps."
    fewer = "Use fewer origins or a shorter horizon, or score fewer series."
    fewer_windows = "Use fewer origins, or score fewer series."
    values = kept_origins * series * task.horizon
    for count, limit, what, remedy, options in (
        (task.horizon, LONGEST_HORIZON, "steps in the horizon", shorter, ["horizon"]),
        (task.lookback, LONGEST_LOOKBACK, "steps in the lookback", shorter, ["lookback"]),
        (task.origin_count, MOST_ORIGINS, "origins", "Use fewer.", ["origins"]),
        (task.origin_count * series, MOST_WINDOWS, "origins times series", fewer_windows, ["origins", "score"]),
        (values, MOST_FORECASTS, "forecast values for each model", fewer, ["origins", "horizon", "score"]),
    ):
        if count > limit:
            raise InputError(f"The task is over the limit of {limit:,} {what}, with {count:,}. {remedy}", *options)


def check_memory(title: str, model_bytes: float, dataset: Dataset, task: Task, kept_origins: int) -> None:
    data = DATA_COPIES * dataset.values.nbytes + 2 * sum(covariate.values.nbytes for covariate in dataset.covariates)
    results = 8 * len(task.targets) * (kept_origins * task.horizon * (1 + len(task.levels)) + 11 * task.origin_count)
    needed, limit = data + 2 * results + model_bytes, MEMORY_SHARE * psutil.virtual_memory().total
    if needed > limit:
        raise InputError(
            f"{title} would need about {needed / 2**30:,.1f} GiB, over the limit of {limit / 2**30:,.1f} GiB "
            f"({MEMORY_SHARE:.0%} of this machine's memory). Use fewer series, a shorter lookback or a smaller model.",
            "lookback",
            "score",
        )
