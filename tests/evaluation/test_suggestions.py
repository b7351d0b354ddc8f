import random
import re

import pytest

from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.core.options import RunOptions, TaskOptions
from tccast.results.recipe import Recipe
from tccast.workflows.comparing import propose
from tests.builders import dataset_of, seasonal_values


def proposal(dataset, models=("naive",), settings=None, **options):
    task, run = pick(TaskOptions, options), pick(RunOptions, options)
    return propose(Recipe(task=task, options=run, models=models, settings=settings or {}), dataset)


@pytest.mark.parametrize("protocol", ["rolling", "paper"])
def test_a_suggested_value_works(protocol):
    dice, followed = random.Random(0), set()
    sizes = ["horizon", "lookback", "season", *(["origins", "step"] if protocol == "rolling" else [])]
    for _ in range(120):
        steps = dice.choice([8, 20, 60, 150, 400])
        dataset = dataset_of(seasonal_values(1, steps), dice.choice(["D", "MS", None]))
        options = {name: dice.randint(1, 2 * steps) for name in dice.sample(sizes, dice.choice([1, 1, 2, 3]))}
        try:
            proposal(dataset, protocol=protocol, **options)
        except InputError as error:
            if most := re.search(r"at most ([\d,]*\d)", str(error)):
                options[error.options[0]] = int(most[1].replace(",", ""))
                followed.add(error.options[0])
            else:
                options = {name: value for name, value in options.items() if f"`{name}`" not in str(error)}
            assert not proposal(dataset, protocol=protocol, **options).objections
    assert followed >= set(sizes) - {"step"}


@pytest.mark.parametrize("model", ["holt_winters", "sarima", "prophet", "theta"])
def test_a_suggested_model_takes_the_task(model):
    for steps in range(5, 24):
        dataset, options = dataset_of(seasonal_values(1, steps)), {"horizon": 1, "origins": 1, "season": steps // 2}
        if reason := proposal(dataset, (model,), **options).objections.get(model):
            other = re.search(r"or use (\w+)\.", reason)[1].lower()
            assert not proposal(dataset, (other,), **options).objections


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ({"horizon": 0}, "horizon"),
        ({"horizon": 500}, "horizon"),
        ({"origins": 500}, "origins"),
        ({"lookback": 500}, "lookback"),
        ({"season": 500}, "season"),
        ({"score": "s9"}, "score"),
        ({"device": "abacus"}, "device"),
        ({"protocol": "paper", "fits": 2}, "fits"),
        ({"protocol": "paper", "models": ("auto",)}, "protocol"),
        ({"models": ("lstm@wide",), "settings": {"lstm@wide": {"width": 0}}}, "lstm@wide.width"),
        ({"models": ("patchtst",), "settings": {"patchtst": {"width": 7}}}, "patchtst.width"),
    ],
)
def test_an_error_holds_the_option_that_mends_it(arguments, option):
    with pytest.raises(InputError) as caught:
        proposal(dataset_of(seasonal_values(1, 100)), **arguments)
    assert caught.value.options[0] == option
