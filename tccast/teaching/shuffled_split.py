"""How much a shuffled split flatters a model. This leaks on purpose, for a lesson; no run ever uses it."""

import json
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from tccast.core.dataset import Dataset
from tccast.core.history import windows
from tccast.core.status import Standing
from tccast.data import pharmacy
from tccast.runs.jobs.job import Job
from tccast.runs.jobs.runner import Runner
from tccast.runs.store import workspace
from tccast.runs.store.folder import suite_folder
from tccast.runs.store.provenance import cache_key

LOOKBACK, HORIZON = 91, 28
TEST_STEPS = 365
TEST_SHARE = 0.2


class ShuffledSplit(Job):
    """It is no run, so it never appears in the history."""

    def __init__(self) -> None:
        self.runner = Runner(suite_folder(cache_key("shuffled split")))
        self._path = self.runner.folder / "errors.json"

    def errors(self) -> dict[str, float]:
        return json.loads(self._path.read_bytes())

    def standing(self) -> Standing:
        waiting = self.runner.status if self.runner.folder.exists() else None
        return Standing("done" if self._path.exists() else waiting, doing="Fitting the same trees twice")

    def start(self) -> Self:
        if not self._path.exists():
            self.runner.start(partial(_save_errors, self._path))
        return self


def _save_errors(path: Path) -> None:
    workspace.write_text(path, json.dumps(shuffled_against_chronological(pharmacy.first_store())))


def shuffled_against_chronological(dataset: Dataset) -> dict[str, float]:
    """The MAE of the same trees on the same test windows of the first series' last year, under each split.

    Chronological: they learn from windows that end before that year. Shuffled: from all windows but the tested ones,
    and so from neighbours whose horizons hold the very values that are tested.
    """
    import lightgbm

    origins = np.arange(LOOKBACK, dataset.steps - HORIZON + 1)
    past, future = (
        windows(dataset.values[:1], origins - LOOKBACK, LOOKBACK),
        windows(dataset.values[:1], origins, HORIZON),
    )
    dates = dataset.stamps[(origins[:, None] + np.arange(HORIZON)).ravel()]
    means = [past[:, 0, -length:].mean(axis=1).repeat(HORIZON) for length in (7, 28, LOOKBACK)]
    features = np.column_stack([*means, dates.day_of_week, dates.day_of_year, dates.year])
    first_tested, wanted = dataset.steps - TEST_STEPS, future.ravel()
    tested = (origins >= first_tested) & (np.random.default_rng(0).random(len(origins)) < TEST_SHARE)

    def error(learnt: np.ndarray) -> float:
        rows, test_rows = learnt.repeat(HORIZON), tested.repeat(HORIZON)
        trees = lightgbm.train({"verbosity": -1, "seed": 0}, lightgbm.Dataset(features[rows], wanted[rows]))
        return float(np.abs(trees.predict(features[test_rows]) - wanted[test_rows]).mean())

    return {"chronological": error(origins + HORIZON <= first_tested), "shuffled": error(~tested)}
