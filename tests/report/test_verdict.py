import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tccast
from tccast.cli.main import main
from tccast.core.dataset import Covariate
from tccast.report.sentences import judge
from tests.builders import dataset_of, seasonal_values

STORES = dataset_of(seasonal_values(4, 900, noise=4), keys={"Store_ID": tuple("abcd")})


def sentences(verdict):
    return re.split(r"(?<=\.) ", verdict.text)


def with_seconds(results, **seconds):
    def timed(row):
        header = row.results[0].header.model_copy(update={"fit_seconds": seconds.get(row.entry.name, 0)})
        return replace(row, results=(replace(row.results[0], header=header),))

    return replace(results, rows=tuple(map(timed, results.rows)))


def test_it_says_which_model_how_wrong_and_how_sure():
    run = tccast.compare(STORES, "naive,linear", horizon=7)
    table = run.table()
    gain = 1 - table["mase"]["linear"] / table["mase"]["seasonal_naive"]
    assert sentences(run.verdict()) == [
        f"Use Linear: its error is {gain:.0%} below seasonal naive's.",
        f"It is typically about {table['wape']['linear']:.0f}% off for one store on one day.",
        "It is ahead of every other model by more than chance.",
    ]
    assert (run.verdict().cautions, run.summary()["recommended"], run.summary()["deep_learning"]) == ((), "linear", "")
    assert table["chance_best"].tolist() == [1, 0, 0]
    assert 0 < table["gap_low"]["seasonal_naive"] < gain / (1 - gain) < table["gap_high"]["seasonal_naive"]


def test_a_quicker_model_is_recommended_only_if_it_is_tied_and_within_three_percent():
    results = tccast.compare(STORES, "linear,linear@again", horizon=7).results()
    assert judge(with_seconds(results, linear=100)).recommended.entry.name == "linear@again"
    verdict = judge(with_seconds(results, **{"linear": 100, "linear@again": 100}))
    assert (verdict.recommended.entry.name, [row.entry.name for row in verdict.tied]) == ("linear", ["linear@again"])


def test_a_free_baseline_that_is_far_behind_is_not_recommended_for_being_tied():
    results = tccast.compare(STORES, "linear", horizon=7, origins=2, score="s0").results()
    verdict = judge(with_seconds(results, linear=100))
    assert [row.entry.name for row in verdict.tied] == ["seasonal_naive"]
    assert verdict.recommended.entry.name == "linear" and results.ranking.places["seasonal_naive"].gap > 0.1
    assert "rule out seasonal naive" in verdict.cautions[0]


def test_one_origin_speaks_for_its_period_alone():
    many = tccast.compare(dataset_of(seasonal_values(200, 100, noise=4)), "linear", horizon=7, origins=1).verdict()
    one = tccast.compare(dataset_of(seasonal_values(1, 100)), "linear", horizon=7, origins=1)
    assert "by more than chance; that holds for the one period tested, and another may differ" in many.text
    assert "another may differ" in one.verdict().text and one.table()["chance_best"].isna().all()


def test_a_signed_series_is_off_by_an_amount_and_a_loser_is_named():
    run = tccast.compare(dataset_of(seasonal_values(1, 300) - 45), "croston,naive", horizon=7)
    assert re.match(
        r"Use seasonal naive: no model beats it\. It is typically about 1\.\d off on one day", run.verdict().text
    )
    assert "Behind seasonal naive: Croston." in run.verdict().cautions


def test_a_biased_winner_is_called_biased():
    growing = np.exp(0.02 * np.arange(300)) * seasonal_values(1, 300)
    run = tccast.compare(dataset_of(growing), [], horizon=7)
    assert "add up to 13% less than what happened" in run.verdict().cautions[0]  # a week's growth is 15%


def test_a_band_that_fails_in_december_is_named():
    december = pd.date_range("2020-01-01", periods=1_300).month == 12
    values = seasonal_values(3, 1_300, noise=np.where(december, 10, 1))
    (caution,) = tccast.compare(dataset_of(values), "sarima", horizon=7).verdict().cautions
    assert caution.startswith("Its 80% band is too narrow in December, where it held")


def test_known_weather_is_said_to_flatter_and_a_promotion_is_not():
    random = np.random.default_rng(0)
    known = {"degrees": random.normal(size=(1, 400)), "promo": random.integers(2, size=(1, 400)).astype(float)}
    covariates = tuple(Covariate(name, "known", values) for name, values in known.items())
    dataset = dataset_of(seasonal_values(1, 400) + 5 * sum(known.values()), covariates=covariates)
    cautions = tccast.compare(dataset, "lightgbm_covariates", origins=4).verdict().cautions
    assert cautions[0].startswith("It was given the actual values of 'degrees'. If you")


def test_refining_tests_the_close_rivals_alone_on_more_history(capsys):
    run = tccast.compare(STORES, "naive,linear,linear@again", horizon=7, origins=5)
    assert main(["refine", run.id, "--json"]) == 0
    closer = json.loads(capsys.readouterr().out)
    assert [model["model"] for model in closer["models"]] == ["seasonal_naive", "linear", "linear@again"]
    assert closer["origins"] >= 15 and closer["horizon"] == 7
    with pytest.raises(tccast.InputError, match="No close rivals"):
        tccast.compare(STORES, "linear", horizon=7).refine()
