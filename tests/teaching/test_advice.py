import numpy as np
import pytest

import tccast
from tccast.core.options import TaskOptions
from tccast.evaluation.planning import plan
from tccast.results import analysis
from tccast.teaching.advice import advise
from tccast.workflows.comparing import Comparison
from tccast.workflows.sweep import Sweep
from tests.builders import dataset_of, seasonal_values


@pytest.mark.parametrize(
    ("shape", "noise", "frequency", "pays"),
    [
        ((1, 700), 20, "D", False),
        ((200, 700), 20, "D", True),
        ((200, 700), 1, "D", False),
        ((3, 12_000), 20, "h", True),
    ],
)
def test_the_advice_follows_the_modules_conditions(shape, noise, frequency, pays):
    dataset = dataset_of(seasonal_values(*shape, noise=noise), frequency)
    assert advise(dataset, plan(dataset, TaskOptions(season=7))).pays == pays


def test_a_run_says_whether_the_prediction_held():
    data = dataset_of(seasonal_values(1, 300))
    assert "untested" in tccast.compare(data, "linear").hindsight()
    hindsight = tccast.compare(data, "linear,lstm", settings={"lstm": {"steps": 1}}).hindsight()
    assert "not expected to pay. That held: the best network, LSTM" in hindsight


def test_the_sweep_finds_the_lookback_that_holds_the_cycle_without_the_scored_steps():
    random = np.random.default_rng(0)
    values = np.tile(random.normal(size=(8, 40)), 20) + random.normal(0, 0.05, (8, 800))
    sweeps = []
    for scored in (values[:, -20:], np.zeros((8, 20))):
        dataset = dataset_of(np.hstack([values[:, :-20], scored]), None)
        comparison = Comparison(dataset, ["linear"], TaskOptions(horizon=5, origins=4, season=1))
        sweeps.append(Sweep(comparison, (10, 20, 45)))
    assert sweeps[0].suite.key == sweeps[1].suite.key
    assert sweeps[0].best(sweeps[0].suite.start().wait()) == 45


@pytest.mark.parametrize("protocol", ["rolling", "paper"])
def test_the_error_by_step_origin_and_series_averages_to_the_table(protocol):
    run = tccast.compare(dataset_of(seasonal_values()), "linear", horizon=5, protocol=protocol)
    rows = run.state().ranked
    for part in (analysis.by_step, analysis.by_origin, analysis.by_series):
        assert part(run, rows, "mae").mean().to_dict() == pytest.approx(run.table()["mae"].to_dict())


def test_no_efficient_model_is_beaten_on_both_error_and_cost():
    table = analysis.frontier(tccast.compare("pharmacy", "naive,linear,theta").state(), "seconds")
    beaten = [((table["error"] < row.error) & (table["cost"] <= row.cost)).any() for row in table.itertuples()]
    assert table["efficient"].tolist() == [not one for one in beaten]
