"""Linear filters on LAPACK and NumPy. Importing scipy.signal for them takes longer than most backtests."""

import numpy as np
from scipy.linalg import blas


def divide(values: np.ndarray, polynomial: np.ndarray) -> np.ndarray:
    """The series that gives `values` when a polynomial in rising lags, from 1, is applied to it."""
    band = np.empty((len(values), len(polynomial)))
    band[:] = polynomial
    return blas.dtbsv(len(polynomial) - 1, band.T, values, lower=1, diag=1)


def multiply(values: np.ndarray, polynomial: np.ndarray) -> np.ndarray:
    """The polynomial applied to a series that is zero before its start."""
    return np.convolve(values, polynomial)[: len(values)]
