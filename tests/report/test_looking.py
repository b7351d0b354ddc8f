"""The pictures of a series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import acf, pacf

import tccast
from tccast.core.dataset import Covariate
from tccast.data.exploration import panel
from tccast.data.exploration.decomposition import MOST_STEPS, decompose
from tests.builders import dataset_of, seasonal_values

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

AWKWARD = {
    "constant": [5.0] * 60,
    "zeros": [0.0] * 60,
    "one value": [3.0],
    "short": [1.0, 4.0, 2.0],
    "two cycles": np.arange(14) % 7,
    "a line": np.arange(40),
    "empty": [np.nan] * 60,
    "every other": np.where(np.arange(90) % 2, np.nan, np.arange(90) % 7),
    "two islands": [*range(9), *[np.nan] * 200, *range(9)],
    "one sale": np.eye(60)[30],
}


@pytest.mark.parametrize("frequency", ["D", "h", "YS", None])
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_series_gets_a_picture_or_a_reason(name, frequency):
    values = np.asarray(AWKWARD[name], float)
    price = Covariate("price", "known", np.arange(len(values))[None] % 5.0)
    dataset = dataset_of([values, seasonal_values(1, len(values))[0]], frequency, covariates=(price,))
    for picture in tccast.look(dataset, "s0").values():
        assert picture.notes if picture.table is None else picture.hint
        assert "nan" not in " ".join(picture.notes)


def test_correlograms_are_statsmodels():
    values = seasonal_values(1)[0]
    pictures = tccast.look(dataset_of(values))
    np.testing.assert_allclose(pictures["acf"].table["acf"], acf(values, nlags=30)[1:], atol=1e-10)
    np.testing.assert_allclose(pictures["pacf"].table["pacf"], pacf(values, 30, method="ywm")[1:], atol=1e-10)
    assert pictures["acf"].table["bound"].iloc[0] == pytest.approx(1.96 / np.sqrt(300), rel=1e-3)


def test_the_quick_decomposition_is_close_to_plain_stl():
    values = seasonal_values(1, 600, 24)[0] + np.arange(600) / 20
    parts, plain = decompose(values, [24]), STL(values, period=24, seasonal=11).fit()
    np.testing.assert_allclose(parts.trend, plain.trend, atol=0.1)
    np.testing.assert_allclose(parts.seasons[24], plain.seasonal, atol=0.1)


def test_two_seasons_are_separated_in_the_latest_steps_of_a_long_series():
    steps = np.arange(9000)
    day, week = 5 * np.sin(2 * np.pi * steps / 24), 8 * np.sin(2 * np.pi * steps / 168)
    noise = np.random.default_rng(0).normal(0, 0.3, len(steps))
    picture = tccast.look(dataset_of(50 + day + week + noise, "h"))["decomposition"]
    assert "MSTL" in picture.notes[0] and "Only the latest 6,000 hours" in picture.notes[1]
    assert (picture.table["season of 24"] - day[-MOST_STEPS:]).abs().mean() < 0.2
    assert (picture.table["season of 168"] - week[-MOST_STEPS:]).abs().mean() < 0.2


def test_each_kind_of_mark_is_where_it_was_put():
    values, days = seasonal_values(1, 366)[0], pd.date_range("2020-01-01", periods=366)
    values[days.day_name() == "Sunday"] = 0
    values[[90, 91]], values[197] = np.nan, 9000
    sale = Covariate("sale", "known", np.isin(np.arange(366), [50, 51, 52])[None].astype(float))
    table = tccast.look(dataset_of(values, covariates=(sale,), country="US"))["marks"].table
    found = {kind: list(zip(rows["start"], rows["steps"], strict=True)) for kind, rows in table.groupby("kind")}
    assert (found["gap"], found["outlier"], found["event"]) == ([(days[90], 2)], [(days[197], 1)], [(days[50], 3)])
    assert (pd.Timestamp("2020-12-25"), 1) in found["holiday"]
    assert {day.day_name() for day, _ in found["closure"]} == {"Sunday"} and len(found["closure"]) > 45


def test_totals_and_years_follow_the_calendar():
    pictures = tccast.look(dataset_of(np.arange(48), "MS"))
    totals = pictures["totals"].table["total"].to_dict()
    assert totals == {"2020": 66, "2021": 210, "2022": 354, "2023": 498, "All": 1128}
    assert pictures["year_over_year"].table.loc["Mar"].to_dict() == {2020: 2, 2021: 14, 2022: 26, 2023: 38}


def test_the_map_tells_trend_season_and_intermittence_apart():
    random, steps = np.random.default_rng(0), np.arange(300)
    values = [steps + random.normal(size=300), seasonal_values(1)[0], random.random(300) < 0.1]
    table = panel.features(dataset_of(values), range(3), 7)
    assert table.idxmax().to_dict() == {"trend": "s0", "season": "s1", "zeros": "s2"}
    assert table.max().min() > 0.8


def test_a_large_panel_is_sampled_and_keeps_the_chosen_series(monkeypatch):
    monkeypatch.setattr(panel, "MOST_SERIES", 5)
    picture = tccast.look(dataset_of(seasonal_values(200)), "s199")["map"]
    assert len(picture.table) == 6 and "s199" in picture.table.index
    assert picture.notes[0] == "A random sample of 5 of the 200 series."


def test_names_stay_text_and_traces_are_svg():
    tag, codes = "<b>x</b>", np.arange(300)[None] % 2.0
    covariates = (
        Covariate(f"{tag}1", "known", codes),
        Covariate(f"{tag}2", "past", codes, (tag, "plain")),
        Covariate(f"{tag}3", "static", np.array([[1.5], [2.5]])),
    )
    dataset = replace(dataset_of(seasonal_values(2), covariates=covariates), series=(tag, "other"))
    for picture in tccast.look(dataset).values():
        if picture.figure:
            assert tag not in str(picture.figure.to_dict())
            assert not any(trace.type.endswith("gl") for trace in picture.figure.data)


def test_an_unknown_series_is_refused_with_the_choices():
    with pytest.raises(tccast.InputError, match="Choose from: s0"):
        tccast.look(dataset_of(seasonal_values(1)), "other")
