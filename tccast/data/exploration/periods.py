"""A series summed and averaged by the calendar."""

import numpy as np
import pandas as pd

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY, YEAR
from tccast.data.exploration.stretch import NothingToShow, observed

OVERALL = "All"
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def totals(dataset: Dataset, row: int) -> pd.DataFrame:
    """The count of `values`, `total`, `mean`, `lowest` and `highest` by year, month or day, and last overall."""
    series = observed(dataset, row)
    measures = {"values": "count", "total": "sum", "mean": "mean", "lowest": "min", "highest": "max"}
    overall = series.groupby(np.full(len(series), OVERALL)).agg(**measures)
    if dataset.grid.seconds is None:
        return overall.rename_axis("period")
    span = dataset.grid.seconds * len(series)
    period = "Y" if span > 3 * YEAR else "M" if span > 31 * DAY else "D"
    table = series.groupby(series.index.to_period(period)).agg(**measures)
    table["total"] = table["total"].where(table["values"] > 0)
    return pd.concat([table.set_axis(table.index.astype(str)), overall]).rename_axis("period")


def year_over_year(dataset: Dataset, row: int) -> pd.DataFrame:
    """The mean of each month, with a column for each year. Means, so that a short or gappy month is no dip."""
    if dataset.grid.seconds is None:
        raise NothingToShow("The steps are numbered, so there are no years to compare.")
    if dataset.grid.seconds > 360 * DAY:
        raise NothingToShow("A step is a year or longer, so there is nothing inside a year to compare.")
    series = observed(dataset, row).dropna()
    table = series.groupby([series.index.month, series.index.year]).mean().unstack()
    if table.count(axis=1).max() < 2:
        raise NothingToShow("No month has come round twice yet.")
    return table.set_axis(pd.Index([MONTHS[month - 1] for month in table.index], name="month"))


def seasonal_profiles(dataset: Dataset, row: int = 0, season: int = 1) -> dict[str, pd.DataFrame]:
    """For each cycle that the data holds twice, the `mean` and quartiles (`low`, `high`) at each point of it."""
    stamps, step = dataset.grid.local_stamps(dataset.steps), dataset.grid.seconds
    cycles = {}
    if step is not None:
        span = step * dataset.steps
        if step < DAY <= span / 2:
            cycles["Hour of the day"] = stamps.hour
        if step <= DAY and span >= 14 * DAY:
            cycles["Day of the week"] = pd.Categorical.from_codes(stamps.day_of_week, WEEKDAYS)
        if step < 360 * DAY and span >= 720 * DAY:
            cycles["Month of the year"] = pd.Categorical.from_codes(stamps.month - 1, MONTHS)
    if season > 1 and (not cycles or season not in dataset.grid.seasons):
        cycles[f"Step of the {season}-step season"] = np.arange(dataset.steps) % season + 1
    values = pd.Series(dataset.values[row])
    groups = {name: values.groupby(points, observed=True) for name, points in cycles.items()}
    return {
        name: pd.DataFrame({"mean": group.mean(), "low": group.quantile(0.25), "high": group.quantile(0.75)})
        for name, group in groups.items()
    }
