"""The two ways to split a data set and to weigh its errors."""

from abc import ABC, abstractmethod
from itertools import compress
from typing import NamedTuple

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.options import Metric, ProtocolName, TaskOptions
from tccast.core.remedies import mention
from tccast.core.series import location_and_scale, varies
from tccast.core.task import Task
from tccast.core.words import listed
from tccast.evaluation.schedules import USUAL_WINDOWS, Schedule, schedules, usual_span

FEWEST_TRAINING_STEPS = 4
KEPT_ORIGINS = 60  # under the paper protocol


class Split(NamedTuple):
    validation_start: int
    first_origin: int
    origin_count: int
    step: int


class TooLarge(InputError):
    """The first of the options is more than the data allows. `plan` adds the remedy, once it has found one."""


class Protocol(ABC):
    learns_validation: bool  # whether models may learn from the validation block
    keeps_every_forecast: bool
    looks_after_data: bool  # with outliers, closures and the floor; published figures use none of them
    metric: Metric | None  # what it ranks by; None if that follows the data
    shown_metrics: tuple[str, ...]
    error_unit: str  # empty for the data's own
    errors_in_words: str
    why_unscored: str

    @abstractmethod
    def split(self, dataset: Dataset, horizon: int, options: TaskOptions) -> Split: ...

    def schedules(self, dataset: Dataset, horizon: int, options: TaskOptions) -> list[Schedule]:
        """Those to choose from, with the most evidence first. Empty if there is no choice."""
        return []

    def settled(self, task: Task) -> dict[str, int]:
        """The options that give the task's origins again."""
        return {}

    def training_steps(self, split: Split | Task) -> int:
        return split.first_origin if self.learns_validation else split.validation_start

    def scorable(self, dataset: Dataset, names: tuple[str, ...], split: Split) -> tuple[str, ...]:
        return names

    def kept_origins(self, task: Task) -> np.ndarray:
        """The origins whose full forecasts are stored."""
        return task.origins if self.keeps_every_forecast else spread(task.origins, KEPT_ORIGINS)

    def error_units(self, dataset: Dataset, task: Task) -> np.ndarray:
        """[targets]: what counts as an error of 1."""
        return np.ones(len(task.targets))


class Rolling(Protocol):
    learns_validation = keeps_every_forecast = looks_after_data = True
    metric = None
    shown_metrics = ("mae", "rmse", "mase", "smape")
    error_unit = ""
    errors_in_words = "errors in the data's units"
    why_unscored = "had not begun by the first origin"

    def split(self, dataset: Dataset, horizon: int, options: TaskOptions) -> Split:
        step, last_origin = options.step or horizon, dataset.steps - horizon
        if last_origin < FEWEST_TRAINING_STEPS:
            raise _too_long(horizon, dataset.steps)
        count = options.origins or _origins_at_step(dataset, horizon, step, options.season)
        first_origin = last_origin - (count - 1) * step
        if first_origin < FEWEST_TRAINING_STEPS:
            raise TooLarge(
                f"{count} origins {step} steps apart with a horizon of {horizon} leave too little of the "
                f"{dataset.steps} steps to learn from.",
                "origins",
                "horizon",
                "step",
            )
        return Split(validation_start(first_origin, horizon), first_origin, count, step)

    def schedules(self, dataset: Dataset, horizon: int, options: TaskOptions) -> list[Schedule]:
        if options.origins or options.step:
            return []
        scored = dataset.select(list(dict.fromkeys(options.score)) or dataset.series)
        span = min(usual_span(scored, horizon, options.season), max(dataset.steps - horizon - FEWEST_TRAINING_STEPS, 0))
        fullest, *cheaper = schedules(scored, horizon, span, len(scored.series))
        # A cheaper schedule may start a little earlier, and must still leave room for what the user asked.
        room = dataset.steps - horizon - max(options.lookback or 0, (options.season or 0) + 1)
        found = [fullest, *(one for one in cheaper if one.span <= room)]
        return [one._replace(fits=options.fits or one.fits) for one in found]

    def settled(self, task: Task) -> dict[str, int]:
        return {"origins": task.origin_count, "step": task.step, "fits": task.fits}


class Paper(Protocol):
    learns_validation = keeps_every_forecast = looks_after_data = False
    metric = "mse"
    shown_metrics = ("mse", "mae", "mase")
    error_unit = "z-scored"
    errors_in_words = "errors z-scored by the training rows"
    why_unscored = "do not vary in the training rows"

    def split(self, dataset: Dataset, horizon: int, options: TaskOptions) -> Split:
        if given := [name for name in ("origins", "step", "fits", "refit") if getattr(options, name)]:
            raise InputError(
                f"The paper protocol fits once and scores every test window. Leave out {listed(given, 4, mention)}.",
                *given,
                "protocol",
            )
        steps = dataset.steps
        train_end, first_origin, end = dataset.about.paper_split or (steps * 7 // 10, steps - steps // 5, steps)
        if train_end < FEWEST_TRAINING_STEPS or first_origin in (train_end, end):
            if steps <= FEWEST_TRAINING_STEPS:
                raise _too_few(steps)
            raise InputError(f"{steps} steps are too few for the paper protocol. Set `protocol` to rolling.")
        if horizon > end - first_origin:
            raise _too_long(horizon, steps)
        return Split(train_end, first_origin, end - first_origin - horizon + 1, 1)

    def scorable(self, dataset: Dataset, names: tuple[str, ...], split: Split) -> tuple[str, ...]:
        """Without a deviation of its own, a series would be scored in its raw units and decide the ranking."""
        varying = varies(dataset.values[dataset.rows(names), : split.validation_start])
        if not varying.any():
            raise InputError(
                "No series varies in the training rows, so none can be z-scored. Set `protocol` to rolling."
            )
        return tuple(compress(names, varying))

    def error_units(self, dataset: Dataset, task: Task) -> np.ndarray:
        return location_and_scale(dataset.values[dataset.rows(task.targets), : task.validation_start])[1][:, 0]


PROTOCOLS: dict[ProtocolName, Protocol] = {"rolling": Rolling(), "paper": Paper()}


def protocol_of(task: Task | TaskOptions) -> Protocol:
    return PROTOCOLS[task.protocol]


def kept_origins(task: Task) -> np.ndarray:
    return protocol_of(task).kept_origins(task)


def validation_start(first_origin: int, horizon: int) -> int:
    return first_origin - min(max(2 * horizon, first_origin // 8), first_origin // 4)


def spread(origins: np.ndarray, most: int) -> np.ndarray:
    return origins[np.unique(np.linspace(0, len(origins) - 1, most).round().astype(int))]


def _origins_at_step(dataset: Dataset, horizon: int, step: int, season: int | None) -> int:
    """Scoring takes no more than the last third of the data, and leaves a whole season before it if it can."""
    count = (dataset.steps // 3 - horizon) // step + 1
    spare = dataset.steps - horizon - 1 - (season or next(iter(dataset.grid.seasons), 1))
    if spare >= 0:
        count = min(count, spare // step + 1)
    return int(np.clip(count, 1, USUAL_WINDOWS))


def _too_long(horizon: int, steps: int) -> InputError:
    if steps <= FEWEST_TRAINING_STEPS:
        return _too_few(steps)
    return TooLarge(f"A horizon of {horizon} is too long for {steps} steps of data.", "horizon")


def _too_few(steps: int) -> InputError:
    return InputError(f"{steps} steps are too few to test a forecast on. Bring at least {FEWEST_TRAINING_STEPS + 1}.")
