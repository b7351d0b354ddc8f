"""Fit at the first of some chosen origins, and forecast from all of them."""

import numpy as np

from tccast.core.history import History
from tccast.core.model import Context


def history_of(dataset, horizon, season=7, seasons=()):
    rows = np.arange(len(dataset.series))
    known = tuple(covariate for covariate in dataset.covariates if covariate.role == "known")
    return History(dataset.series, dataset.values, rows, dataset.grid, horizon, season, known, seasons=seasons)


def fit_and_predict(model, dataset, origins, horizon, season=7, seasons=()):
    """Returns (the forecaster, its forecast, the context)."""
    history, context = (
        history_of(dataset, horizon, season, seasons),
        Context(lookback=1, validation_start=origins[0] - 1),
    )
    forecaster = model.fit(history.cut(origins[0]), context)
    return forecaster, forecaster.predict(history.cut(origins[-1]), np.array(origins)), context
