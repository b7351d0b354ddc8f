"""The textbook's pictures of a series, each with what to look for."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tccast.core.dataset import Covariate, Dataset
from tccast.core.series import varies
from tccast.core.task import Task
from tccast.core.words import counted, listed
from tccast.data.exploration import covariates, panel, periods
from tccast.data.exploration.correlation import correlogram, lags_for
from tccast.data.exploration.decomposition import decompose
from tccast.data.exploration.marks import marks
from tccast.data.exploration.stretch import NothingToShow, observed
from tccast.report.picture import Drawing, Picture, Pictures, attempt
from tccast.report.plots import data, structure

MOST_COVARIATES = 12
INK = "#1B2430"

_MARKS = "Look for spikes and dips that line up with a mark: they have a cause, and the others do not yet."
_TOTALS = "Check these against your file: a total that differs means that it was not read as you meant."
_YEARS = "Lines of one shape mean a yearly season, and lines stacked in order mean a trend."
_PROFILE = "A line that moves by more than its band is wide is a season worth modelling."
_PARTS = "Compare the parts' scales: a model can learn the trend and the seasons, but hardly the remainder."
_ACF = "Bars that fade slowly mean a trend, and peaks at regular lags mean a season."
_PACF = "A bar outside the band is a lag that tells something which the shorter lags do not."
_NUMBER = "A slope or a curve means that the covariate may help, unless both merely follow the season."
_GROUPS = "A box holds the middle half of the values, and boxes at different heights mean that the covariate may help."
_MAP = "Series far from the bottom left corner have a pattern to learn, and orange ones are intermittent."


@dataclass(frozen=True, eq=False)
class Look:
    """One series of a data set. Each public method gives the pictures of one topic, by name."""

    dataset: Dataset
    series: str
    task: Task | None
    ink: str = INK

    def everything(self) -> Pictures:
        pictures = self.marks() | self.totals() | self.seasons() | self.decomposition() | self.correlations()
        if self.dataset.covariates:
            pictures |= self.covariates()
        if len(self.dataset.series) > 1:
            pictures |= self.panel(self.features())
        return pictures

    def marks(self) -> Pictures:
        return {"marks": attempt("Gaps, closures, outliers, holidays and events", _MARKS, self._marks)}

    def totals(self) -> Pictures:
        return {"totals": attempt("Totals", _TOTALS, self._totals, tabular=True)}

    def seasons(self) -> Pictures:
        profiles = periods.seasonal_profiles(self.dataset, self._row, self.season)
        pictures = {
            f"profile:{cycle}": Picture(cycle, _PROFILE, data.profile_plot(cycle, profile, self._unit), profile)
            for cycle, profile in profiles.items()
            if profile["mean"].notna().any()
        }
        return pictures | {"year_over_year": attempt("Year over year", _YEARS, self._years)}

    def decomposition(self) -> Pictures:
        return {"decomposition": attempt("Trend, season and remainder", _PARTS, self._decomposition)}

    def correlations(self) -> Pictures:
        return {
            "acf": attempt("Autocorrelation (ACF)", _ACF, partial(self._correlation, "acf")),
            "pacf": attempt("Partial autocorrelation (PACF)", _PACF, partial(self._correlation, "pacf")),
        }

    def covariates(self) -> Pictures:
        pictures = {}
        for one in self.dataset.covariates[:MOST_COVARIATES]:
            hint = _GROUPS if one.categories or covariates.is_flag(one) else _NUMBER
            pictures[f"covariate:{one.name}"] = attempt(f"Against {one.name}", hint, partial(self._covariate, one))
        if others := [one.name for one in self.dataset.covariates[MOST_COVARIATES:]]:
            pictures["covariates"] = Picture("Other covariates", "", notes=[f"Not drawn: {listed(others, 10)}."])
        return pictures

    def features(self) -> pd.DataFrame:
        """The slow part of the map, which is the same whichever series is chosen."""
        return panel.features(self.dataset, panel.mapped_rows(self.dataset), self.season)

    def panel(self, features: pd.DataFrame) -> Pictures:
        notes = []
        if len(features) < len(self.dataset.series):
            notes.append(f"A random sample of {len(features):,} of the {len(self.dataset.series):,} series.")
        if self.series not in features.index:
            features = pd.concat([features, panel.features(self.dataset, [self._row], self.season)])
        if self.dataset.steps > panel.MOST_STEPS:
            notes.append("Each series is judged by its latest steps.")
        if self.season == 1:
            notes.append("The data shows no season, so the height is the share of zeros.")
        else:
            notes.append("Noise alone has strengths of about 0.2.")
        notes.append(f"The ring is {self.series}.")
        figure = structure.map_plot(features, self.series, self.season, self.ink)
        return {"map": Picture("The series by trend, season and intermittence", _MAP, figure, features, notes)}

    @property
    def season(self) -> int:
        return self.task.season if self.task else 1

    @cached_property
    def _row(self) -> int:
        return int(self.dataset.rows([self.series])[0])

    @property
    def _unit(self) -> str:
        return self.dataset.about.unit or self.series

    def _marks(self) -> Drawing:
        table = marks(self.dataset, self._row, self.task.first_origin if self.task else self.dataset.steps)
        counts = [counted(count, kind) for kind, count in table.groupby("kind", sort=False).size().items()]
        notes = [f"Found: {listed(counts, 5)}." if counts else "None was found in this series."]
        if (table["kind"] == "closure").any():
            notes.append("A closure is marked once the weeks before it have shown the pattern.")
        events = list(table.loc[table["kind"] == "event", "name"].unique())
        if len(events) > data.MOST_EVENTS:
            notes.append(f"Not drawn: {listed(events[data.MOST_EVENTS :], 10)}.")
        return data.marks_plot(observed(self.dataset, self._row), table, self._unit, self.ink), table, notes

    def _totals(self) -> Drawing:
        table, notes = periods.totals(self.dataset, self._row), []
        if (count := len(self.dataset.series)) > 1:
            total = np.nansum(self.dataset.values)
            notes.append(f"The table is of {self.series}. All {count:,} series together add up to {total:,.2f}.")
        by_period = table["total"].drop(periods.OVERALL)
        return data.totals_plot(by_period) if len(by_period) > 1 else None, table, notes

    def _years(self) -> Drawing:
        table, notes = periods.year_over_year(self.dataset, self._row), []
        if len(table.columns) > data.MOST_YEARS:
            notes.append(f"The latest {data.MOST_YEARS} of {len(table.columns)} years are drawn.")
        return data.years_plot(table, self._unit, self.ink), table, notes

    def _decomposition(self) -> Drawing:
        seasons = sorted({self.season, *(self.task.seasons if self.task else ())} - {1})
        parts, grid = decompose(self.dataset.values[self._row], seasons), self.dataset.grid
        named = {"trend": parts.trend} | {f"season of {period}": part for period, part in parts.seasons.items()}
        stamps = grid.local_stamps(self.dataset.steps)[parts.steps]
        table = pd.DataFrame({"series": parts.values, **named, "remainder": parts.remainder}, stamps)
        strengths = [f"{parts.strength(part):.2f} for the {name}" for name, part in named.items()]
        notes = [f"By {parts.method}. From 0 to 1, the strength is {listed(strengths, 5)}."]
        if len(table) < len(observed(self.dataset, self._row)):
            notes.append(f"Only the latest {len(table):,} {grid.unit} are decomposed.")
        if left_out := [season for season in seasons if season not in parts.seasons]:
            notes.append(f"Too few cycles fit to separate a season of {listed(left_out, 3)} {grid.unit}.")
        if np.isnan(parts.values).any():
            notes.append("Gaps were filled from earlier values for the fit, and have no remainder.")
        return structure.decomposition_plot(table, self.ink), table, notes

    def _correlation(self, column: str) -> Drawing:
        table = correlogram(observed(self.dataset, self._row).to_numpy(), lags_for(self.season))[[column, "bound"]]
        notes = ["Pure noise keeps 95% of its bars inside the band."]
        return structure.correlation_plot(table, column, self.dataset.grid.unit), table, notes

    def _covariate(self, covariate: Covariate) -> Drawing:
        table, unit, notes = covariates.pairs(self.dataset, self._row, covariate), self._unit, []
        if covariate.role == "static":
            unit = "mean of a series"
            notes.append("It is fixed for each series, so this compares the series' means.")
        if isinstance(table["covariate"].dtype, pd.CategoricalDtype):
            groups = covariates.by_group(table)
            if len(groups) < (count := table["covariate"].nunique()):
                notes.append(f"The {len(groups)} commonest of {count:,} categories are drawn.")
            return structure.groups_plot(groups, covariate.name, unit), groups, notes
        if not varies(table["target"].to_numpy()[None])[0]:
            raise NothingToShow("The series never changes, so there is nothing to explain.")
        notes.append(f"The correlation is {table['covariate'].corr(table['target']):.2f}.")
        if len(table) > structure.MOST_POINTS:
            notes.append(f"A random {structure.MOST_POINTS:,} of the {len(table):,} points are drawn.")
        return structure.scatter_plot(table, covariate.name, unit), table, notes
