import json

import numpy as np
import pytest

from tccast.core.errors import InputError
from tccast.core.history import History
from tccast.core.options import TaskOptions
from tccast.evaluation.planning import plan
from tccast.models.catalogue import find
from tccast.models.tcct.model import suited_mode
from tccast.nets.tcct.architecture import Architecture
from tests.builders import dataset_of, evaluate, seasonal_values

BRIEF = {"steps": 4, "width": 8}


def mode_for(values, score=()):
    dataset = dataset_of(values, "h")
    task = plan(dataset, TaskOptions(season=24, score=score))
    return suited_mode(History.of(dataset, task, ()).cut(task.first_origin), task.validation_start)


def test_only_a_few_long_series_recorded_together_are_read_jointly():
    values = seasonal_values(40, 9000)
    assert mode_for(values[:7]) == "multivariate"
    assert mode_for(values[:7], score=("s2",)) == "many_to_one"
    assert mode_for(values) == mode_for(values[:1]) == mode_for(values[:7, :900]) == "univariate"
    values[3, :5000] = np.nan
    assert mode_for(values[:7]) == "univariate"


@pytest.mark.parametrize(
    ("mode", "said", "reads_others"),
    [("univariate", "Univariate", False), ("multivariate", "Multivariate", True), ("many_to_one", "Many-to-one", True)],
)
def test_the_mode_is_stated_and_decides_whether_other_series_are_read(mode, said, reads_others):
    values = seasonal_values(3, 200)
    options = {"horizon": 7, "origins": 2, "score": ("s1",), "settings": {**BRIEF, "mode": mode}}
    _, before, context = evaluate("tcct_3", dataset_of(values), **options)
    values[0, -14:] += 30  # after the first origin, so that training is the same
    _, after, _ = evaluate("tcct_3", dataset_of(values), **options)
    assert np.array_equal(before.forecast.point[0], after.forecast.point[0])
    assert np.array_equal(before.forecast.point[1], after.forecast.point[1]) != reads_others
    assert any(note.startswith(said) for note in context.notes)


def test_a_fit_leaves_small_attention_maps_and_its_kernel():
    _, _, context = evaluate("tcct_3", dataset_of(seasonal_values(2, 400)), BRIEF, horizon=7, lookback=90)
    maps = json.loads(json.dumps(context.details, allow_nan=False))["attention"]
    assert [(m["steps"], np.shape(m["weights"])) for m in maps] == [(90, (32, 32)), (45, (32, 32)), (23, (23, 23))]
    assert np.sum(maps[0]["weights"], axis=1) == pytest.approx(1, abs=0.01)
    assert context.details["kernel"]


def test_dilation_without_distilling_is_said_to_do_nothing():
    _, _, context = evaluate("transformer", dataset_of(seasonal_values(1)), {**BRIEF, "dilated": True}, horizon=7)
    assert any("no convolution to dilate" in note for note in context.notes)


def test_a_seasonal_series_is_learnt_better_than_by_repeating_its_season():
    dataset = dataset_of(seasonal_values(2, 500, noise=3))
    scores = [
        evaluate(*model, horizon=7)[0] for model in (("tcct_3", dataset, {"steps": 120}), ("seasonal_naive", dataset))
    ]
    assert scores[0]["mae"] < 0.9 * scores[1]["mae"]


def test_the_paper_effort_is_the_paper_s_network_and_recipe():
    model = find("informer").configure("paper")
    assert model.architecture(384, 48) == Architecture()
    assert (model.loss, model.learning_rate, model.schedule, model.normalise) == ("mse", 1e-4, "halving", False)
    assert (model.epochs, model.steps, model.batch, model.weight_decay, model.clip) == (6, None, 32, 0, None)


def test_a_width_that_the_heads_do_not_divide_is_refused():
    find("informer").configure("quick", {"width": 12, "heads": 4})
    with pytest.raises(InputError, match="multiple of 8"):
        find("tcct_3").configure("quick", {"width": 12, "heads": 4})
