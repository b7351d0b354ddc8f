import numpy as np
import pandas as pd
import prophet
import pytest

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.models.classical.prophet import Prophet
from tests.builders import dataset_of, evaluate, seasonal_values
from tests.models.classical.fitting import fit_and_predict


@pytest.mark.parametrize("mode", ["additive", "multiplicative"])
def test_forecasts_and_intervals_are_those_of_plain_prophet(mode):
    dataset = dataset_of(seasonal_values(1, 400) + 0.1 * np.abs(np.arange(400) - 150))
    _, forecast, _ = fit_and_predict(Prophet(seasonality=mode), dataset, [340], horizon=60)
    frame = pd.DataFrame({"ds": dataset.stamps, "y": dataset.values[0]})
    np.random.seed(1)
    plain = prophet.Prophet(seasonality_mode=mode, uncertainty_samples=4000).fit(frame[:340]).predict(frame[340:])
    assert forecast.point[0, 0] == pytest.approx(plain["yhat"].to_numpy(), abs=1e-6)
    width = (plain["yhat_upper"] - plain["yhat_lower"]).to_numpy()
    assert np.ptp(forecast.quantiles[0, 0], axis=1) == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize("categories", [(), ("none", "fair", "sale")])
def test_a_perfect_covariate_gives_a_near_perfect_fit_only_when_it_is_known(categories):
    driver = np.random.default_rng(0).integers(0, 3, (1, 200)).astype(float)
    values = 20 + 10 * (driver**2 if categories else driver)
    known, past = (
        evaluate("prophet", dataset_of(values, covariates=(Covariate("driver", role, driver, categories),)), origins=1)
        for role in ("known", "past")
    )
    assert known[0]["mae"] < 0.01 < 5 < past[0]["mae"]
    shares = known[2].details["explanation"]["values"]
    assert max(shares, key=shares.get) == "driver"
    assert sum(shares.values()) == pytest.approx(1)


def test_the_countrys_holidays_are_learnt():
    dataset = dataset_of(seasonal_values(1, 570), country="FR")
    dataset.values[0, dataset.stamps.strftime("%m-%d") == "07-14"] -= 25
    scores = [evaluate("prophet", dataset, {"holidays": on}, horizon=14, origins=1)[0] for on in (True, False)]
    assert scores[0]["rmse"] < 2 < 5 < scores[1]["rmse"]


def test_numbered_steps_get_the_tasks_season():
    dataset = dataset_of(seasonal_values(1, 150, season=5), frequency=None)
    assert evaluate("prophet", dataset, season=5, origins=1)[0]["mae"] < 1.5


@pytest.mark.parametrize(
    ("frequency", "cycle", "steps", "name"),
    [("W", 52, 100, "yearly"), ("D", 364, 500, "yearly"), ("h", 168, 300, "weekly"), ("h", 60, 300, "season of 60")],
)
def test_each_cycle_that_the_data_shows_is_switched_on(frequency, cycle, steps, name):
    truth = seasonal_values(1, steps + cycle // 2, cycle, noise=0.5)
    (_, told, context), (_, untold, _) = (
        fit_and_predict(Prophet(), dataset_of(truth, frequency), [steps], cycle // 2, season=1, seasons=seasons)
        for seasons in ((cycle,), ())
    )
    assert np.abs(told.point[0] - truth[:, steps:]).mean() < 1 < 3 < np.abs(untold.point[0] - truth[:, steps:]).mean()
    assert next(iter(context.details["explanation"]["values"])) == name


def weekly_sales(peak):
    """Under three years, with a smooth season and this much more in the week before Christmas."""
    weeks = np.arange(156)
    truth = 1000 + 100 * np.sin(2 * np.pi * weeks / 52) + peak * (weeks % 52 == 50)
    return truth[143:], dataset_of(truth + np.random.default_rng(0).normal(0, 30, 156), "W")


def test_christmas_keeps_its_height_in_weekly_sales_unless_prophet_has_only_its_own_seasons():
    truth, dataset = weekly_sales(peak=700)
    found, own = (
        fit_and_predict(Prophet(found_seasons=on), dataset, [143], 13, 52)[1].point[0, 0] for on in (True, False)
    )
    assert found == pytest.approx(truth, abs=70)
    assert own.max() < truth.max() - 300


def test_a_smooth_year_of_weeks_keeps_prophets_own_curve():
    dataset = weekly_sales(peak=0)[1]
    found, own = (fit_and_predict(Prophet(found_seasons=on), dataset, [143], 13, 52)[1].point for on in (True, False))
    assert found == pytest.approx(own)


def test_a_long_series_is_searched_with_a_longer_memory_and_gets_plain_prophets_forecast(monkeypatch):
    searches, fit = [], prophet.Prophet.fit
    monkeypatch.setattr(prophet.Prophet, "fit", lambda *a, **options: searches.append(options) or fit(*a, **options))
    dataset = dataset_of(seasonal_values(1, 5024, 24), "h")
    forecast = fit_and_predict(Prophet(), dataset, [5000], 24, 24)[1]
    frame = pd.DataFrame({"ds": dataset.stamps, "y": dataset.values[0]})
    plain = prophet.Prophet().fit(frame[:5000]).predict(frame[5000:])
    assert searches[0]["history_size"] == 100
    assert forecast.point[0, 0] == pytest.approx(plain["yhat"].to_numpy(), abs=0.05)


def test_it_refits_at_each_origin_and_says_so_without_logging(capfd, caplog):
    context = evaluate("prophet", dataset_of(seasonal_values(1, 200)), horizon=7, origins=3)[2]
    assert context.details["fits"] == 3
    assert "each origin" in context.notes[0]
    assert capfd.readouterr() == ("", "") and not caplog.records


def test_the_paper_protocol_refits_a_few_times_however_origins_are_batched(monkeypatch):
    dataset = dataset_of(seasonal_values(1, 300))
    _, whole, context = evaluate("prophet", dataset, horizon=7, protocol="paper")
    monkeypatch.setattr("tccast.evaluation.trial.BATCH_POINTS", 70)
    _, batched, batched_context = evaluate("prophet", dataset, horizon=7, protocol="paper")
    assert context.details["fits"] == batched_context.details["fits"] == 4
    assert "every 17 steps" in context.notes[0]
    assert batched.forecast.quantiles == pytest.approx(whole.forecast.quantiles)


def test_a_job_of_hours_is_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(prophet.Prophet, "fit", lambda *arguments, **options: pytest.fail("it was fitted"))
    with pytest.raises(Unsuitable, match="lightgbm"):
        evaluate("prophet", dataset_of(seasonal_values(500, 1000)), horizon=1, origins=400, season=7)


@pytest.mark.parametrize("step", ["load_model", "fit"])
def test_a_broken_stan_backend_fails_with_the_remedy(step, monkeypatch):
    def broken(*arguments, **options):
        raise OSError("libtbb.so.2: cannot open shared object file")

    monkeypatch.setattr(prophet.models.CmdStanPyBackend, step, broken)
    with pytest.raises(RuntimeError, match="force-reinstall"):
        evaluate("prophet", dataset_of(seasonal_values(1, 200)), origins=1)
