"""What is worth knowing about a data set before a run."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.grid import DAY, YEAR
from tccast.core.series import centred, observed_counts
from tccast.core.words import listed
from tccast.data.closures import Closures
from tccast.data.kinds import kinds_of, named_kinds
from tccast.data.outliers import find_outliers
from tccast.data.seasonality import sampled_rows

GIVEAWAY = 0.995  # the share of a target's variance that no honest plan or calendar explains
SAMPLED_POINTS = 20_000
MOST_CLOSURE_STEPS = 20_000


def findings(dataset: Dataset) -> list[str]:
    """Plain sentences, the most serious first."""
    whole = dataset.steps
    special = [*outliers(dataset, whole), *closures(dataset, whole)]
    return [*giveaways(dataset), *special, *_coverage(dataset), *_shapes(dataset)]


def outliers(dataset: Dataset, training_steps: int) -> list[str]:
    rows, steps = find_outliers(dataset, training_steps)
    if not len(rows):
        return []

    def described(position: int) -> str:
        row, step = rows[position], steps[position]
        when = dataset.grid.written(dataset.stamps[step])
        return f"{dataset.values[row, step]:,.10g} on {when} in '{dataset.series[row]}'"

    return [
        f"Far outside the usual range: {listed(range(len(rows)), 5, described)}. "
        "Models do not see such a value, but they are scored on it."
    ]


def closures(dataset: Dataset, origin: int) -> list[str]:
    """What is closed in the year from the origin, in words."""
    seconds = dataset.grid.seconds
    if seconds is None or seconds > DAY:
        return []
    sample = dataset.select([dataset.series[row] for row in sampled_rows(len(dataset.series))])
    stamps = dataset.grid.local_stamps(origin + min(int(YEAR / seconds), MOST_CLOSURE_STEPS))
    kinds = kinds_of(sample.series, named_kinds(sample))
    closed = Closures(sample.values, kinds, stamps, seconds, dataset.country).ahead(origin, len(stamps) - origin)
    times: dict[str, list[int]] = {}
    for row in np.flatnonzero(closed.any(axis=1)).tolist():
        times.setdefault(_closed_times(pd.Series(closed[row], stamps[origin:])), []).append(row)
    whose = [f"{when} ({_listed([sample.series[row] for row in rows])})" for when, rows in times.items()]
    return [f"Closed, and so forecast as 0: {'; '.join(whose[:3])}."] if whose else []


def _closed_times(closed: pd.Series) -> str:
    days = closed.groupby(closed.index.normalize()).all()
    weekly = days.groupby(days.index.day_name(), sort=False).transform("all")
    words = [f"{name}s" for name in days.index[weekly].day_name().unique()]
    if (closed & ~days[closed.index.normalize()].to_numpy()).any():
        words.append("outside opening hours")
    words += [f"{day.day} {day:%B}" for day in days.index[1:-1][(days & ~weekly).iloc[1:-1]]]
    return listed(words, 4)


def giveaways(dataset: Dataset) -> list[str]:
    """Covariates declared known from which a target can be worked out, alone or together."""
    known = [covariate for covariate in dataset.covariates if covariate.role == "known" and not covariate.categories]
    if not known:
        return []
    rows = sampled_rows(len(dataset.series))
    culprits = {row: _culprits(dataset.values[row], known, row) for row in rows}
    sentences = []
    for names in dict.fromkeys(filter(None, culprits.values())):
        series = [dataset.series[row] for row in rows if culprits[row] == names]
        verb = "together give" if len(names) > 1 else "gives"
        sentences.append(
            f"{_listed(list(names))}, declared known in advance, {verb} {_listed(series)} away. "
            "Scores will be too good to be true unless the future really is known: move it to `past`."
        )
    return sentences


def _culprits(target: np.ndarray, known: list[Covariate], row: int) -> tuple[str, ...]:
    columns = {c.name: c.resized(len(target)).values[min(row, len(c.values) - 1)] for c in known}
    table = pd.DataFrame(columns)[~np.isnan(target)].tail(SAMPLED_POINTS)
    truth = pd.Series(target)[table.index]
    for name in table:  # ranks also catch a logarithm or a square of the target
        if _explains(table[[name]], truth) or _explains(table[[name]].rank(), truth.where(table[name].notna()).rank()):
            return (name,)
    table = table.loc[:, table.notna().mean() > 0.5]
    if not _explains(table, truth):
        return ()
    for name in list(table):
        if _explains(table.drop(columns=name), truth):
            table = table.drop(columns=name)
    return tuple(table)


def _explains(table: pd.DataFrame, truth: pd.Series) -> bool:
    """Whether a linear fit leaves next to nothing, of the levels and also of the changes, which a trend cannot fake."""
    points = np.column_stack([table, truth])
    points = points[~np.isnan(points).any(axis=1)]
    if table.shape[1] == 0 or len(points) < 10 + 3 * table.shape[1]:
        return False
    for view, share in ((points, GIVEAWAY), (np.diff(points, axis=0), 0.9)):
        deviations = centred(view.T).T
        inputs, output = deviations[:, :-1], deviations[:, -1]
        left = output - inputs @ np.linalg.lstsq(inputs, output)[0]
        if not left @ left < (1 - share) * (output @ output):
            return False
    return True


def _coverage(dataset: Dataset) -> list[str]:
    seen = ~np.isnan(dataset.values)
    counts, first, after = seen.sum(axis=1), seen.argmax(axis=1), seen[:, ::-1].argmax(axis=1)
    inner = np.where(counts > 0, dataset.steps - first - after - counts, 0)
    sentences = []
    if total := int(inner.sum()):
        sentences.append(
            f"Gaps: {total:,} of {total + int(counts.sum()):,} steps, in {_named(dataset, inner > 0)}. "
            "A gap is never scored."
        )
    return sentences + _flagged(dataset, {"Starts late": first > 0, "Ends early": after > 0})


def _shapes(dataset: Dataset) -> list[str]:
    values = dataset.values
    constant = np.fmin.reduce(values, axis=1) == np.fmax.reduce(values, axis=1)
    sparse = (values == 0).sum(axis=1) > 0.5 * observed_counts(values)
    return _flagged(
        dataset,
        {
            "Constant, so MASE is undefined": constant,
            "Mostly zeros, so percentage errors say little": sparse & ~constant,
        },
    )


def _flagged(dataset: Dataset, flags: dict[str, np.ndarray]) -> list[str]:
    return [f"{label}: {_named(dataset, rows)}." for label, rows in flags.items() if rows.any()]


def _named(dataset: Dataset, rows: np.ndarray) -> str:
    return _listed([dataset.series[row] for row in np.flatnonzero(rows)])


def _listed(names: list[str]) -> str:
    return listed([f"'{name}'" for name in names], 3)
