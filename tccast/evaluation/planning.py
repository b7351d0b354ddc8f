"""From a data set and the user's wishes to a task."""

from itertools import compress

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.grid import DAY
from tccast.core.options import TaskOptions
from tccast.core.series import varies
from tccast.core.task import Task
from tccast.data.seasonality import propose_season

FEWEST_TRAINING_STEPS = 4
USUAL_ORIGINS = 12  # with half as many, even a gain of a third is seldom beyond chance


def plan(dataset: Dataset, options: TaskOptions) -> Task:
    """Fill in the defaults, using no value past the first origin, and refuse what cannot be run."""
    horizon = options.horizon or default_horizon(dataset)
    split = _paper_split if options.protocol == "paper" else _rolling_split
    validation_start, first_origin, count, step = split(dataset, horizon, options)
    targets = _targets(dataset, options.score, first_origin, first_origin + (count - 1) * step + horizon)
    if options.protocol == "paper":
        targets = _standardisable(dataset, targets, validation_start)
    season = options.season or propose_season(dataset, validation_start)
    if season >= first_origin:
        raise InputError(
            f"A season of {season} needs more than the {first_origin} steps before the first origin. "
            "Choose a shorter season, a shorter horizon or fewer origins."
        )
    lookback = options.lookback or default_lookback(horizon, season, validation_start)
    if lookback > first_origin:
        raise InputError(
            f"A lookback of {lookback} is longer than the {first_origin} steps before the first origin. "
            "Choose a shorter lookback, a shorter horizon or fewer origins."
        )
    return Task(
        targets=targets,
        horizon=horizon,
        lookback=lookback,
        season=season,
        validation_start=validation_start,
        first_origin=first_origin,
        origin_count=count,
        step=step,
        protocol=options.protocol,
        refit=options.refit,
    )


def plan_future(dataset: Dataset, task: Task, chosen: tuple[str, ...]) -> Task:
    """The same task with one origin, at the end of the data. Series that could not be scored now take part."""
    names = tuple(dict.fromkeys(chosen)) or dataset.series
    begun = ~np.isnan(dataset.values).all(axis=1)[dataset.rows(names)]
    changes = {
        "targets": tuple(compress(names, begun)),
        "validation_start": _validation_start(dataset.steps, task.horizon),
        "first_origin": dataset.steps,
        "origin_count": 1,
        "step": task.horizon,
        "protocol": "rolling",
        "refit": False,
    }
    return task.model_copy(update=changes)


def default_horizon(dataset: Dataset) -> int:
    """What is usually planned for at this frequency, shortened to fit a short series."""
    seconds = dataset.grid.seconds
    if seconds is None:
        usual = 12
    elif dataset.grid.frequency == "B":
        usual = 20
    else:
        by_step = ((DAY, 48), (7 * DAY, 28), (28 * DAY, 13), (80 * DAY, 12), (360 * DAY, 8))
        usual = next((horizon for under, horizon in by_step if seconds < under), 5)
    return max(1, min(usual, dataset.steps // 6))


def default_lookback(horizon: int, season: int, training_steps: int) -> int:
    """Two horizons or four seasons, in whole seasons, while leaving most of the history to cut windows from."""
    wanted = max(2 * horizon, 4 * season if season <= 24 else 2 * season, 12)
    whole_seasons = -(-wanted // season) * season
    return max(1, min(whole_seasons, 512, (training_steps - horizon) // 2))


def _rolling_split(dataset: Dataset, horizon: int, options: TaskOptions) -> tuple[int, int, int, int]:
    step = options.step or horizon
    last_origin = dataset.steps - horizon
    if last_origin < FEWEST_TRAINING_STEPS:
        raise _too_long(horizon, dataset.steps - FEWEST_TRAINING_STEPS, dataset.steps)
    # By default, scoring takes no more than the last third of the data.
    count = options.origins or int(np.clip((dataset.steps // 3 - horizon) // step + 1, 1, USUAL_ORIGINS))
    first_origin = last_origin - (count - 1) * step
    if first_origin < FEWEST_TRAINING_STEPS:
        raise InputError(
            f"{count} origins {step} steps apart with a horizon of {horizon} leave too little of the {dataset.steps} "
            f"steps to learn from. Use at most {(last_origin - FEWEST_TRAINING_STEPS) // step + 1} origins, "
            "or a shorter horizon or step."
        )
    return _validation_start(first_origin, horizon), first_origin, count, step


def _validation_start(first_origin: int, horizon: int) -> int:
    return first_origin - min(max(2 * horizon, first_origin // 8), first_origin // 4)


def _paper_split(dataset: Dataset, horizon: int, options: TaskOptions) -> tuple[int, int, int, int]:
    if options.origins or options.step or options.refit:
        raise InputError(
            "The paper protocol fits once and scores every test window. Leave out origins, step and refit."
        )
    steps = dataset.steps
    train_end, first_origin, end = dataset.about.paper_split or (steps * 7 // 10, steps - steps // 5, steps)
    if train_end < FEWEST_TRAINING_STEPS or first_origin in (train_end, end):
        raise InputError(f"{steps} steps are too few for the paper protocol. Use the rolling protocol.")
    if horizon > end - first_origin:
        raise _too_long(horizon, end - first_origin, steps)
    return train_end, first_origin, end - first_origin - horizon + 1, 1


def _too_long(horizon: int, longest: int, steps: int) -> InputError:
    if longest < 1:
        return InputError(
            f"{steps} steps are too few to test a forecast on. Bring at least {FEWEST_TRAINING_STEPS + 1}."
        )
    return InputError(f"A horizon of {horizon} is too long for {steps} steps of data. Use at most {longest}.")


def _targets(dataset: Dataset, chosen: tuple[str, ...], first_origin: int, end: int) -> tuple[str, ...]:
    """The chosen series that have begun by the first origin."""
    names = tuple(dict.fromkeys(chosen)) or dataset.series
    observed = ~np.isnan(dataset.values)[dataset.rows(names)]
    begun = observed[:, :first_origin].any(axis=1)
    if not observed[begun, first_origin:end].any():
        raise InputError(
            "No series has values both before and after the first origin, so nothing can be scored. "
            "Choose other series, or another horizon or number of origins."
        )
    return tuple(compress(names, begun))


def _standardisable(dataset: Dataset, targets: tuple[str, ...], training_steps: int) -> tuple[str, ...]:
    """Without a deviation of its own, a series would be scored in its raw units and decide the ranking."""
    training = dataset.values[dataset.rows(targets), :training_steps]
    if not (varying := varies(training)).any():
        raise InputError("No series varies in the training rows, so none can be z-scored. Use the rolling protocol.")
    return tuple(compress(targets, varying))
