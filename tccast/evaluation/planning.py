"""From a data set and the user's wishes to a task."""

from itertools import compress

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError, unknown
from tccast.core.grid import DAY
from tccast.core.options import Metric, TaskOptions
from tccast.core.remedies import mention
from tccast.core.series import means, observed_counts
from tccast.core.task import Task
from tccast.core.words import counted, listed
from tccast.data.kinds import kinds_of, named_kinds
from tccast.data.outliers import without_outliers
from tccast.data.seasonality import find_seasons, sampled_rows
from tccast.evaluation.limits import check_task
from tccast.evaluation.protocols import Split, TooLarge, kept_origins, protocol_of, validation_start

LONGEST_DEFAULT_LOOKBACK = 512  # or one season, up to twice this
MISSED_TOTAL = 0.05  # from this share on, medians are no way to forecast a total
LOCAL_CYCLES = 5  # a level is taken to hold for this many seasons
_SIZES = ("horizon", "origins", "step", "lookback", "season")


def plan(dataset: Dataset, options: TaskOptions) -> Task:
    """Fill in the defaults, using no value past the first origin, and refuse what cannot be run."""
    try:
        return _planned(dataset, options)
    except TooLarge as error:
        raise _with_remedy(error, dataset, options) from None


def _with_remedy(error: TooLarge, dataset: Dataset, options: TaskOptions) -> InputError:
    """A value is suggested only after it has been tried, as the defaults and the other options move with it."""
    given = [name for name in _SIZES if getattr(options, name)]
    suspects = list(dict.fromkeys([*error.options, *given]))
    for option in suspects:
        if most := _most(option, dataset, options):
            if option != suspects[0]:
                remedy = f"Set {mention(option)} to at most {most}."
            else:
                remedy = f"Use at most {counted(most, 'origin') if option == 'origins' else most}."
            return InputError(f"{error} {remedy}", option, *suspects)
    unset = f"Leave out {listed(given, len(given), mention)}, for the data to decide."
    return InputError(f"{error} {unset if given else 'Bring a longer history.'}", *suspects)


def _most(option: str, dataset: Dataset, options: TaskOptions) -> int | None:
    """By bisection, the largest value of the option that works, with the others as they are."""
    works, fails = 0, min(getattr(options, option) or dataset.steps, dataset.steps)
    while fails - works > 1:
        middle = (works + fails) // 2
        if _works(option, dataset, options.model_copy(update={option: middle})):
            works = middle
        else:
            fails = middle
    return works or None


def _works(option: str, dataset: Dataset, options: TaskOptions) -> bool:
    try:
        task = _planned(dataset, options)
        check_task(task, len(kept_origins(task)))
    except InputError:
        return False
    # A lookback is of use only if the models that read it have a window to learn from.
    return option != "lookback" or task.lookback + task.horizon <= task.validation_start


def _planned(dataset: Dataset, options: TaskOptions) -> Task:
    for name in set(options.score).difference(dataset.series):
        raise unknown("series", name, dataset.series, "score")
    protocol, horizon = protocol_of(options), options.horizon or default_horizon(dataset)
    if choices := protocol.schedules(dataset, horizon, options):
        options = options.model_copy(update=choices[0]._asdict())
    split = protocol.split(dataset, horizon, options)
    targets = protocol.scorable(dataset, _targets(dataset, options.score, split, horizon), split)
    outliers = options.outliers if protocol.looks_after_data else "keep"
    sample, steps = dataset.select([targets[row] for row in sampled_rows(len(targets))]), protocol.training_steps(split)
    training = (without_outliers(sample, steps) if outliers == "gap" else sample.values)[:, :steps]
    seasons = find_seasons(training, dataset.grid, horizon)
    season, kinds = options.season or seasons.best, named_kinds(dataset)
    totalled = np.isin(kinds_of(sample.series, kinds), ("", "amount"))
    if season >= split.first_origin:
        raise TooLarge(
            f"A season of {season} needs more than the {split.first_origin} steps before the first origin.",
            "season",
            "horizon",
        )
    lookback = options.lookback or default_lookback(horizon, season, split.validation_start)
    if lookback > split.first_origin:
        raise TooLarge(
            f"A lookback of {lookback} is longer than the {split.first_origin} steps before the first origin.",
            "lookback",
            "horizon",
        )
    return Task(
        targets=targets,
        horizon=horizon,
        lookback=lookback,
        season=season,
        **split._asdict(),
        protocol=options.protocol,
        refit=options.refit,
        fits=options.fits or 1,
        seasons=tuple(sorted({season, *seasons.shown})) if season > 1 else (),
        metric=options.metric or protocol.metric or default_metric(training, (season, *seasons.shown), totalled),
        floor=options.floor,
        outliers=outliers,
        kinds=kinds,
    )


def plan_future(dataset: Dataset, task: Task, options: TaskOptions) -> Task:
    """The same task with one origin, at the end of the data. Series that could not be scored now take part."""
    names = tuple(dict.fromkeys(options.score)) or dataset.series
    begun = ~np.isnan(dataset.values).all(axis=1)[dataset.rows(names)]
    changes = {
        "targets": tuple(compress(names, begun)),
        "validation_start": validation_start(dataset.steps, task.horizon),
        "first_origin": dataset.steps,
        "origin_count": 1,
        "step": task.horizon,
        "protocol": "rolling",
        "refit": False,
        "fits": 1,
        "outliers": options.outliers,
        "kinds": named_kinds(dataset),
    }
    return task.model_copy(update=changes)


def default_metric(training: np.ndarray, cycles: tuple[int, ...], totalled: np.ndarray) -> Metric:
    """Squared errors where medians would miss the total. On a panel they are scaled, or its largest series decides."""
    panel = len(training) > 1
    season = next((cycle for cycle in cycles if LOCAL_CYCLES * cycle <= training.shape[1]), cycles[0])
    if np.where(totalled, _missed_by_medians(training, season), 0).mean() > MISSED_TOTAL:
        return "rmsse" if panel else "rmse"
    return "mase" if panel else "mae"


def _missed_by_medians(training: np.ndarray, season: int) -> np.ndarray:
    """[series]: the share of the total that is missed if each value is forecast by the median of those like it."""
    steps = training.shape[1]
    if steps < LOCAL_CYCLES * season:  # too few cycles for a median, so only zeros can tell
        return (training == 0).sum(axis=1) > 0.4 * observed_counts(training)
    blocks = training[:, steps % (LOCAL_CYCLES * season) :].reshape(len(training), -1, LOCAL_CYCLES, season)
    # Each cycle's own level is taken out first, or growth would pass for skew.
    relative = blocks - _medians(blocks, axis=3) if season > 1 else blocks
    misses = relative - _medians(relative, axis=2)
    missed, size = (means(values.reshape(len(training), -1)) for values in (misses, np.abs(blocks)))
    return np.abs(missed) / np.where(size > 0, size, 1)


def _medians(values: np.ndarray, axis: int) -> np.ndarray:
    """Unlike `np.nanmedian`, silent where all values are gaps."""
    return np.ma.median(np.ma.masked_invalid(values), axis, keepdims=True).filled(np.nan)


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
    half = min(whole_seasons, LONGEST_DEFAULT_LOOKBACK, (training_steps - horizon) // 2)
    # A model that does not reach back one season cannot see it.
    reaches = season <= min(2 * LONGEST_DEFAULT_LOOKBACK, training_steps - 2 * horizon)
    return max(half, season if reaches else 1)


def _targets(dataset: Dataset, chosen: tuple[str, ...], split: Split, horizon: int) -> tuple[str, ...]:
    """The chosen series that have begun by the first origin."""
    first_origin, end = split.first_origin, split.first_origin + (split.origin_count - 1) * split.step + horizon
    names = tuple(dict.fromkeys(chosen)) or dataset.series
    observed = ~np.isnan(dataset.values)[dataset.rows(names)]
    begun = observed[:, :first_origin].any(axis=1)
    if not observed[begun, first_origin:end].any():
        raise InputError(
            "No series has values both before and after the first origin, so nothing can be scored. "
            "Choose other series, or another horizon or number of origins.",
            "score",
            "horizon",
            "origins",
        )
    return tuple(compress(names, begun))
