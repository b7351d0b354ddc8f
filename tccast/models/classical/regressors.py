"""Known covariates and holidays as the columns of each series' own regression."""

import numpy as np

from tccast.core.dataset import Covariate
from tccast.core.history import History, carry_forward
from tccast.core.model import Context
from tccast.core.words import listed
from tccast.models.features import CovariateEncoder, holiday_counts


class Regressors:
    """Centred on the steps at which a series has training values, so that zero means its average effect.

    That is all there is to go by for a category that the series has not met, or a number that has never changed.
    """

    def __init__(self, training: History, context: Context, holidays: bool) -> None:
        self.context, self.holidays = context, holidays
        self.observed = ~np.isnan(training.values[training.targets])
        self.encoders = [CovariateEncoder((covariate,), training.steps) for covariate in training.known]
        self.names = []  # of what each column comes from
        for covariate, encoder in zip(training.known, self.encoders, strict=True):
            self.names += [covariate.name] * len(encoder.names)
        if holidays:
            self.names.append("holidays")

    def tables(self, history: History) -> list[np.ndarray]:
        """[steps + horizon, columns] for each target."""
        steps = history.steps + history.horizon
        blocks = [[np.zeros((steps, 0))] for _ in history.targets]
        for covariate, encoder in zip(history.known, self.encoders, strict=True):
            own = covariate.select(history.targets)
            encoded = np.broadcast_to(encoder.encode((own,), steps), (len(blocks), steps, len(encoder.names)))
            for block, columns, observed, new in zip(blocks, encoded, self.observed, self._new(own), strict=True):
                block.append(np.where(new[:, None], 0, _centred(columns, observed)))
        if self.holidays:
            counts = holiday_counts(history)[:, None]
            for block, observed in zip(blocks, self.observed, strict=True):
                block.append(_centred(counts, observed))
        return [np.hstack(block) for block in blocks]

    def _new(self, covariate: Covariate) -> np.ndarray:
        """[targets, steps]: where the category is one that the series has not met. A note names those to come."""
        shape, training_steps = (len(self.observed), covariate.values.shape[1]), self.observed.shape[1]
        if not covariate.categories:
            return np.zeros(shape, bool)
        codes = np.broadcast_to(carry_forward(covariate.values), shape)
        pairs = zip(codes, self.observed, strict=True)
        new = np.array([~np.isin(row, row[:training_steps][observed]) for row, observed in pairs])
        coming = codes[:, training_steps:][new[:, training_steps:]]
        if names := [covariate.categories[int(code)] for code in np.unique(coming[~np.isnan(coming)])]:
            self.context.note(f"New in {covariate.name}, and given the average effect: {listed(names, 5, repr)}.")
        return new


def _centred(columns: np.ndarray, observed: np.ndarray) -> np.ndarray:
    training = columns[: len(observed)][observed].astype(float)
    return np.where(np.ptp(training, axis=0) > 0, columns - training.mean(axis=0), 0)
