import pytest

import tccast
from tccast.core.options import TaskOptions
from tccast.evaluation.planning import plan
from tccast.teaching.advice import advise, hindsight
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
    assert hindsight(tccast.compare(data, "linear").results()) == ""
    said = hindsight(tccast.compare(data, "linear,lstm", settings={"lstm": {"steps": 1}}).results())
    assert "not expected to pay. That held: the best network, LSTM" in said
