"""Linear filters on LAPACK and NumPy. Importing scipy.signal for them takes longer than most backtests."""

import numpy as np
import scipy


def divide(values: np.ndarray, polynomial: np.ndarray) -> np.ndarray:
    """The series that gives `values` when a polynomial in rising lags, from 1, is applied to it."""
    band = np.empty((len(values), len(polynomial)))
    band[:] = polynomial
    return scipy.linalg.blas.dtbsv(len(polynomial) - 1, band.T, values, lower=1, diag=1)


def multiply(values: np.ndarray, polynomial: np.ndarray) -> np.ndarray:
    """The polynomial applied to a series that is zero before its start."""
    return np.convolve(values, polynomial)[: len(values)]


def smooth(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """[series, steps + 1]: the level before each step and after the last, from zero. A gap leaves it as it is.

    The series are laid end to end, so that the recursion is one bidiagonal solve.
    """
    gains = ~np.isnan(values) * weights
    band, sides = np.zeros((len(values), values.shape[1] + 1, 2)), np.zeros((len(values), values.shape[1] + 1))
    band[:, :-1, 1] = gains - 1
    np.multiply(gains, values, out=sides[:, 1:], where=gains > 0)
    return scipy.linalg.blas.dtbsv(1, band.reshape(-1, 2).T, sides.ravel(), lower=1, diag=1, overwrite_x=1).reshape(
        sides.shape
    )
