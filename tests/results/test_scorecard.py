import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.cli.main import main
from tccast.report.figures import error_figures
from tests.builders import dataset_of, seasonal_values


@pytest.fixture
def run():
    values = seasonal_values(5, 300, noise=3)
    values[1] *= np.exp(0.02 * np.arange(300))
    values[2] = seasonal_values(1, 300, noise=0) + np.arange(300) // 290
    values[3, :205] = values[4, :290] = np.nan
    return tccast.compare(dataset_of(values), "theta", horizon=7, origins=12)


def test_each_series_figures_follow_from_its_forecasts(run):
    card, long = run.scorecard("theta").set_index("series"), run.backtests()
    own = long[(long["model"] == "theta") & (long["unique_id"] == "s0")]
    assert card["bias"]["s0"] == pytest.approx((own["forecast"] - own["y"]).sum() / own["y"].sum())
    assert card["coverage_80"]["s0"] == pytest.approx(own["y"].between(own["q0.1"], own["q0.9"]).mean())
    assert card["error"].mean() == pytest.approx(run.table()["mase"]["theta"])
    absolute = (long["y"] - long["forecast"]).abs().groupby([long["unique_id"], long["model"]]).mean().unstack()
    assert card["best"]["s0"] == absolute.loc["s0"].idxmin() == "theta"


def test_the_flags_name_the_awkward_series_and_none_goes_missing(run):
    flags = run.scorecard("theta").set_index("series")["flags"]
    assert (flags["s0"], flags["s4"]) == ("", "too short")
    assert "too short" in flags["s3"]
    assert "no better than naive" in tccast.compare(run.results().dataset, "naive").scorecard("naive")["flags"][0]
    assert "biased" in run.scorecard("seasonal_naive").set_index("series")["flags"]["s1"]


def test_it_is_shown_and_exported(run, tmp_path, capsys):
    assert main(["show", run.id, "--scorecard"]) == 0
    assert "too short" in capsys.readouterr().out
    assert main(["export", run.id, "--scorecard", "--out", str(tmp_path / "card.parquet")]) == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "card.parquet"), run.scorecard())


def test_the_charts_by_step_and_by_origin_follow_the_chosen_series():
    run = tccast.compare(dataset_of(seasonal_values(3, 200) * [[1], [10], [100]]), [], horizon=7, metric="mae")
    errors = run.backtests().assign(miss=lambda table: (table["y"] - table["forecast"]).abs())
    figures = error_figures(run.results(), series="s1")
    for title in ("Error by step of the horizon: s1", "Error by origin: s1"):
        assert np.mean(figures[title].data[0].y) == pytest.approx(errors.query("unique_id == 's1'")["miss"].mean())
