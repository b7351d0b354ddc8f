"""Known covariates and holidays as the columns of each series' own regression."""

import numpy as np

from tccast.core.dataset import Covariate
from tccast.core.history import History, carry_forward
from tccast.core.model import Context
from tccast.core.series import means, varies
from tccast.core.words import listed
from tccast.models.features import KnownInputs, holiday_counts


class Regressors:
    """Centred on the steps at which a series has training values, so that zero means its average effect.

    That is all there is to go by for a category that the series has not met, or a number that has never changed.
    """

    def __init__(self, training: History, context: Context) -> None:
        self.inputs, self.context = KnownInputs(training), context
        self.observed = ~np.isnan(training.values[training.targets])

    def tables(self, history: History) -> np.ndarray:
        """[targets, steps + horizon, columns]."""
        tables = np.zeros((len(history.targets), history.steps + history.horizon, len(self.inputs.owners)))
        new = {one.name: self._new(one.select(history.targets)) for one in history.known if one.categories}
        columns = self.inputs.columns(history, history.targets, holiday_counts(history))
        for place, (owner, column) in enumerate(zip(self.inputs.owners, columns, strict=True)):
            training = np.where(self.observed, column[:, : self.observed.shape[1]].astype(float), np.nan)
            average = ~varies(training)[:, None] | new.get(owner, False)
            tables[..., place] = np.where(average, 0, column - means(training)[:, None])
        return tables

    def _new(self, covariate: Covariate) -> np.ndarray:
        """[targets, steps]: where the category is one that the series has not met. A note names those to come."""
        shape, training_steps = (len(self.observed), covariate.values.shape[1]), self.observed.shape[1]
        codes = np.broadcast_to(carry_forward(covariate.values), shape)
        pairs = zip(codes, self.observed, strict=True)
        new = np.array([~np.isin(row, row[:training_steps][observed]) for row, observed in pairs])
        coming = codes[:, training_steps:][new[:, training_steps:]]
        if names := [covariate.categories[int(code)] for code in np.unique(coming[~np.isnan(coming)])]:
            self.context.note(f"New in {covariate.name}, and given the average effect: {listed(names, 5, repr)}.")
        return new
