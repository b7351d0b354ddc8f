"""How a series follows its own past."""

import numpy as np
import pandas as pd

from tccast.core.series import observed_counts
from tccast.data.exploration.stretch import require_variation

FEWEST_LAGS, MOST_LAGS = 30, 750
NORMAL_95 = 1.959964


def lags_for(season: int) -> int:
    return int(np.clip(3 * season, FEWEST_LAGS, MOST_LAGS))


def correlogram(values: np.ndarray, lags: int, noun: str = "values") -> pd.DataFrame:
    """`acf`, `pacf` and the 95% `bound` of white noise, from lag 1 to at most half the values. Gaps are skipped."""
    from statsmodels.tsa.stattools import acf, levinson_durbin

    require_variation(values, noun)
    count = int(observed_counts(values))
    lags = min(lags, count // 2)
    plain = acf(values, nlags=lags, missing="conservative")
    partial = levinson_durbin(plain, lags, isacov=True)[2]  # statsmodels' own `pacf` takes no gaps
    columns = {"acf": plain[1:], "pacf": partial[1:], "bound": NORMAL_95 / np.sqrt(count)}
    return pd.DataFrame(columns, index=pd.RangeIndex(1, lags + 1, name="lag"))
