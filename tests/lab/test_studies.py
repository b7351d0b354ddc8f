import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tccast
from tccast.cli.main import main
from tccast.core.options import StudyOptions
from tccast.lab.claims import Case, Claim, judge, welch_interval
from tccast.lab.studies import EXPERIMENTS, Study
from tccast.runs.suite import Suite
from tests.builders import dataset_of, seasonal_values, until

CASES = [Case("multivariate", horizon, lookback) for horizon in (48, 96) for lookback in (96, 384)]
LONG = np.array([[case.lookback == 384] for case in CASES])


@pytest.mark.parametrize(
    ("kind", "shift", "spread", "outcome"),
    [
        ("lower", -0.1, 1, "supports"),
        ("lower", 0.1, 1, "contradicts"),
        ("lower", 0, 1, "cannot tell"),
        ("lower", -0.1, 200, "cannot tell"),
        ("no_higher", 0, 1, "supports"),
        ("no_higher", 0.1, 1, "contradicts"),
        ("growth", -0.1 * LONG, 1, "supports"),
        ("growth", -0.1, 1, "cannot tell"),
        ("spread", 0, 0.1, "supports"),
        ("spread", 0, 10, "contradicts"),
        ("spread", 0, 1, "cannot tell"),
    ],
)
def test_a_claim_is_judged_against_the_spread_between_seeds(kind, shift, spread, outcome):
    model, rival = np.random.default_rng(0).normal(0, 0.005, (2, 4, 3))
    assert judge(Claim("", "tcct_3", "informer", kind), CASES, shift + spread * model, rival).outcome == outcome


def test_one_seed_can_tell_nothing():
    assert judge(Claim("", "tcct_3", "informer"), CASES, np.zeros((4, 1)), np.ones((4, 1))).outcome == "cannot tell"


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.parametrize("effort", ["quick", "paper"])
def test_every_study_plans_its_claims_models_beside_the_yardsticks(name, effort):
    study = Study(name, dataset_of(seasonal_values(2, 6000), "h"), StudyOptions(effort=effort))
    needed = {model for claim in study.experiment.claims for model in (claim.model, claim.rival)}
    for proposal in study.suite.proposals.values():
        assert {entry.name for entry in proposal.spec.entries} >= needed | {"seasonal_naive", "linear"}
    assert study.suite.seconds > 10


def test_a_cancelled_study_resumes_from_the_command_line_and_is_listed_apart_from_runs(workspace, tmp_path, capsys):
    pd.DataFrame({"y": seasonal_values(1, 40)[0]}).to_csv(path := tmp_path / "mine.csv", index=False)
    options = StudyOptions(horizons=(2,), lookbacks=(4,), repeats=2)
    suite = Study("transformers", tccast.load(path), options).suite.start()
    (run,) = suite.runs().values()
    until(lambda: run.results().row("linear").done)
    suite.cancel()
    assert suite.standing().status == "cancelled"
    assert main(["study", "transformers", str(path), "--horizons=2", "--lookbacks=4", "--repeats=2", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (run.standing().status, len(document["results"]), sum(document["wins"].values())) == ("done", 6, 1)
    assert all("95%" in finding["evidence"] for finding in document["findings"])
    assert tccast.Run.all() == []
    assert main(["runs", "--json"]) == 0
    (listed,) = json.loads(capsys.readouterr().out)
    assert (listed["run"], listed["kind"], listed["status"]) == (document["run"], "study", "done")
    assert main(["show", listed["run"], "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)["results"]
    assert [row["mse"] for row in shown] == [row["mse"] for row in document["results"]]
    assert main(["delete", listed["run"]]) == 0
    assert Suite.all() == [] and not list(workspace.glob("runs/*")) + list(workspace.glob("datasets/*"))


def test_data_too_short_for_a_study_is_refused_up_front():
    with pytest.raises(tccast.InputError, match=r"too long|does not fit"):
        Study("ablation", dataset_of(seasonal_values(1, 200)), StudyOptions())


def test_the_welch_interval_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]]
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert welch_interval(first, second) == pytest.approx(tuple(expected))
