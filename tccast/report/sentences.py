"""The table in three sentences: which model to use, how wrong it typically is, and how sure that is."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.grid import DAY, Grid
from tccast.core.words import listed
from tccast.data.kinds import is_weather
from tccast.models.catalogue import BASELINE
from tccast.report.wording import number
from tccast.results.results import Results
from tccast.results.rows import Row
from tccast.results.scorecard import is_biased

LARGEST_PERCENTAGE = 50  # past this, as with rare demand, a percentage says less than the error itself
FAILING_BAND, FEWEST_VALUES = 0.55, 20  # an 80% band fails in a month if it holds this share of so many values
PLANNED_VALUES = 12  # a known covariate with more distinct values than this may well be measured, not planned


@dataclass(frozen=True)
class Verdict:
    text: str
    cautions: tuple[str, ...] = ()
    recommended: Row | None = None
    best: Row | None = None  # the lowest error
    tied: tuple[Row, ...] = ()  # the others that may be the best


def judge(results: Results) -> Verdict:
    absent = [f"{row.entry.title} ({row.status})" for row in results.rows if not row.done]
    missing = [f"No result from {listed(absent, 3)}."] if absent else []
    if not (row := results.ranking.recommended):
        return Verdict("No verdict: no model has a score.", tuple(missing))
    best, *tied = results.ranking.contenders
    text = " ".join([_which(results, row), _how_wrong(results, row), _how_sure(results, row)])
    return Verdict(text, (*_cautions(results, row), *missing), row, best, tuple(tied))


def _yardstick(results: Results) -> str:
    return "seasonal naive" if results.task.season > 1 else "naive"


def _titles(rows: Sequence[Row]) -> str:
    return listed([row.entry.title for row in rows], most=3)


def _which(results: Results, row: Row) -> str:
    baseline = results.ranking.places.get(BASELINE)
    if len(results.ranked) == 1:
        return f"Only {_yardstick(results) if baseline else row.entry.title} has a result."
    if row.entry.name == BASELINE:
        return f"Use {_yardstick(results)}: no model beats it{'' if row is results.ranked[0] else ' clearly'}."
    if not baseline or not (bar := baseline.row.metric(results.metric)):
        return f"Use {row.entry.title}."
    gain = 1 - (row.metric(results.metric) or 0.0) / bar
    side = "below" if gain >= 0 else "above"
    return f"Use {row.entry.title}: its error is {abs(gain):.0%} {side} {_yardstick(results)}'s."


def _how_wrong(results: Results, row: Row) -> str:
    errors, dataset, share = row.results[0].errors, results.dataset, row.metric("wape")
    scored = dataset.values[dataset.rows(results.task.targets), results.task.first_origin :]
    # A percentage of a temperature means nothing.
    signed = "signed" in results.task.kinds.values() or (scored < 0).mean() > 0.01
    size = number(errors.absolute.sum() / errors.count.sum(), 2)
    if share is not None and share < LARGEST_PERCENTAGE and not signed:
        size = f"{number(share, 2) if share < 2 else round(share)}%"
    where = _one_step(dataset.grid)
    if len(results.task.targets) > 1:
        where = f"for one {_series_noun(dataset)} {where}"
    return f"It is typically about {size} off {where}."


def _series_noun(dataset: Dataset) -> str:
    """The key column's name, if there is one and it is a word, as in store_id."""
    name = re.fullmatch(r"([a-z]{3,})(?:[ _](?:id|no|nbr|number|name|code))?", " ".join(dataset.keys).lower())
    return name[1] if name and len(dataset.keys) == 1 and name[1] not in ("unique", "name", "key", "code") else "series"


def _one_step(grid: Grid) -> str:
    if grid.unit != "steps":
        return f"{'on' if grid.unit.endswith('days') else 'in'} one {grid.unit.removesuffix('s')}"
    if grid.seconds and grid.seconds < DAY and grid.seconds % 60 == 0:
        return f"in one period of {grid.seconds / 60:.0f} minutes"
    return "at one step"


def _how_sure(results: Results, row: Row) -> str:
    ranking = results.ranking
    best, own = ranking.contenders[0], ranking.places[row.entry.name]
    rivals = [other for other in ranking.contenders if other is not row]
    if len(ranking.places) == 1:
        return "There is nothing to compare it with."
    if own.chance is None:
        return "That holds for the one period that was tested, and another may differ."
    if row is not best:
        why = "a blend is the safer bet" if row.entry.members else "it takes much longer"
        lead = 1 - 1 / (1 + (own.gap or 0.0))
        margin = f"{lead:.0%}" if lead >= 0.01 else "slightly"
        sure = f"{best.entry.title} scored {margin} better, but that may be chance, and {why}"
    elif rivals:
        sure = f"Its chance of being the best is {min(own.chance, 0.99):.0%}, and {_titles(rivals)} may be as good"
    else:
        sure = "It is ahead of every other model by more than chance"
    if ranking.origins == 1:
        sure += "; that holds for the one period tested, and another may differ"
    return f"{sure}."


def _cautions(results: Results, row: Row) -> Iterator[str]:
    places, bias = results.ranking.places, row.metric("bias") or 0.0
    if is_biased(row.results[0].errors, results.task):
        side = "more" if bias > 0 else "less"
        yield f"It is biased: its forecasts add up to {abs(bias):.0%} {side} than what happened."
    held, counts = np.reshape(row.results[0].header.coverage_by_month, (-1, 2)).T
    if len(
        failing := np.flatnonzero((counts >= FEWEST_VALUES * results.task.overlap) & (held < FAILING_BAND * counts))
    ):
        months, share = (
            listed(failing, 4, lambda month: calendar.month_name[month + 1]),
            held[failing].sum() / counts[failing].sum(),
        )
        yield f"Its 80% band is too narrow in {months}, where it held {share:.0%} of the values."
    if measured := _measured_covariates(results, row):
        yield (
            f"It was given the actual values of {listed(measured, 3, repr)}. "
            "If you will only have a forecast of them, expect more error."
        )
    if baseline := places.get(BASELINE):
        if baseline.contends and baseline.chance is not None and row.entry.name != BASELINE:
            yield f"The test is too short or too close to rule out {_yardstick(results)}."
        behind = (place.row for place in places.values() if (place.gap or 0.0) > (baseline.gap or 0.0))
        if losers := [other for other in behind if other.entry.name != "naive"]:
            yield f"Behind {_yardstick(results)}: {_titles(losers)}."


def _measured_covariates(results: Results, row: Row) -> list[str]:
    """Known covariates that the model reads, other than flags and the like."""
    names = (row.entry.name, *row.entry.members)
    if not any("known" in entry.uses for entry in results.spec.entries if entry.name in names):
        return []
    known = (covariate for covariate in results.dataset.covariates if covariate.role == "known")
    return [one.name for one in known if is_weather(one.name) or len(np.unique(one.values[0])) > PLANNED_VALUES]
