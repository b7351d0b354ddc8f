import json

import numpy as np
import pandas as pd
import pytest

from tccast.core.options import TaskOptions
from tccast.data.findings import findings
from tccast.data.reading import Ambiguous
from tccast.evaluation.planning import plan

# The frequency, and the options beyond the target.
EXPORTS = {
    "air_quality_semicolon.csv": ("h", {"sentinels": "gap"}),
    "smard_load_15min_dst.csv": ("15min", {}),
    "montreal_bikes_latin1.csv": ("D", {}),
    "seoul_bike_date_plus_hour.csv": ("h", {}),
    "fred_dgs10_dot_missing.csv": ("B", {}),
    "google_trends_weekly.csv": ("W-SUN", {}),
    "google_analytics_total_row.csv": ("D", {}),
    "noaa_co2_year_month.csv": ("MS", {}),
    "nasa_gistemp_year_by_month.csv": ("MS", {"target": []}),
    "worldbank_wide_years.csv": ("YS-JAN", {"target": ["WLD"]}),
    "abs_cpi_title_rows.xlsx": ("QS-SEP", {}),
    "eia_wti_title_rows.xls": ("B", {}),
}


@pytest.fixture(scope="module")
def exports(real_data):
    if not (real_data.parent / "exports").is_dir():
        pytest.skip("the publishers' exports are not beside the real data sets")
    return real_data.parent / "exports"


@pytest.mark.parametrize("name", EXPORTS)
def test_a_real_export_gives_the_expected_reading(load, exports, name):
    expected = json.loads((exports / "expected.json").read_text(encoding="utf-8"))[name]
    frequency, options = EXPORTS[name]
    dataset = load(exports / name, **{"target": [expected["target"]], **options})
    stamps = dataset.grid.local_stamps(dataset.steps)
    assert (dataset.grid.frequency, str(stamps[0]), str(stamps[-1])) == (frequency, expected["first"], expected["last"])
    assert np.isfinite(dataset.values).sum() == expected["rows"] - expected["target_missing"]
    assert np.nansum(dataset.values) == pytest.approx(expected["target_sum"])


def test_every_row_of_a_table_across_is_a_series(load, exports):
    expected = json.loads((exports / "expected.json").read_text(encoding="utf-8"))["worldbank_wide_years.csv"]
    dataset = load(exports / "worldbank_wide_years.csv")
    assert (len(dataset.series), np.nansum(dataset.values)) == (264, pytest.approx(expected["all_series_sum"]))


def test_a_sentinel_in_the_target_is_put_to_the_user(load, exports):
    with pytest.raises(Ambiguous, match=r"-200.*`sentinels=") as caught:
        load(exports / "air_quality_semicolon.csv", target=["CO(GT)"])
    assert "CO(GT)" in caught.value.columns
    kept = load(exports / "air_quality_semicolon.csv", target=["CO(GT)"], sentinels="keep")
    assert kept.values.sum() == pytest.approx(-320079.8)


@pytest.mark.parametrize(
    ("name", "shape", "frequency", "gaps", "season"),
    [
        ("ETTh1.csv", (7, 17420), "h", 0, 24),
        ("ETTm2.csv", (7, 69680), "15min", 0, 96),
        ("salesdaily.csv", (8, 2106), "D", 0, 7),
        ("nn5_daily.csv", (111, 791), "D", 0, 7),
        ("air_passengers.csv", (1, 144), "MS", 0, 12),
        ("peyton_manning.csv", (1, 2964), "D", 59, 7),
        ("m4_hourly.parquet", (414, 1008), "h", 169 * 260, 24),
    ],
)
def test_a_real_data_set_needs_no_option(load, real_data, name, shape, frequency, gaps, season):
    dataset = load(real_data / name)
    assert (dataset.values.shape, dataset.grid.frequency, np.isnan(dataset.values).sum()) == (shape, frequency, gaps)
    assert plan(dataset, TaskOptions()).season == season


def test_clean_values_are_read_to_the_last_bit(load, real_data):
    exact = pd.read_csv(real_data / "ETTh1.csv", index_col=0, dtype=str).map(float)
    np.testing.assert_array_equal(load(real_data / "ETTh1.csv").values, exact.to_numpy().T)


def test_known_parts_of_the_target_are_pointed_out(load, real_data):
    path = real_data / "bike_sharing_hour.csv"
    dataset = load(path, target=["cnt"], known=["temp", "casual", "holiday", "registered"])
    assert np.isnan(dataset.values).sum() == 165
    assert findings(dataset)[0].startswith("'casual' and 'registered', declared known in advance, together give 'cnt'")
    assert not any("away" in finding for finding in findings(load(path, target=["cnt"], known=["temp", "holiday"])))
