"""Seasonal ARIMA, estimated once by exact maximum likelihood and then filtered forward."""

import numpy as np
from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input
from tccast.core.series import observed_counts, spans
from tccast.models.classical.arima import ArimaForecaster
from tccast.models.classical.arima_likelihood import Orders
from tccast.models.classical.panel import LikelihoodModel

LONGEST_LAG = 200  # time grows with its square; a week of hours fits, a year of days does not
SPARE_VALUES = 3
USUAL_STEPS = 20_000
MOST_WORK = 10**8  # steps times the squared lag: 21 weeks of hours, which forecast as well as 119


class Sarima(LikelihoodModel):
    remedy = "Choose a shorter season or lower orders"

    p: int = Field(1, ge=0, le=8, description="Autoregressive terms.")
    d: int = Field(1, ge=0, le=2, description="Differences.")
    q: int = Field(1, ge=0, le=8, description="Moving-average terms.")
    seasonal_p: int = Field(0, ge=0, le=2, description="Seasonal autoregressive terms.")
    seasonal_d: int = Field(1, ge=0, le=1, description="Seasonal differences.")
    seasonal_q: int = Field(1, ge=0, le=2, description="Seasonal moving-average terms.")
    regressors: bool = Field(False, description="Regress on the known covariates and the public holidays.")
    training_steps: int | None = Field(
        None, ge=1000, le=10_000_000, description="Estimate on at most this many steps. Empty: as the season allows."
    )

    @property
    def uses(self) -> frozenset[Input]:
        return frozenset({"known", "holidays"} if self.regressors else ())

    def most_steps(self, season: int) -> int:
        return self.training_steps or min(USUAL_STEPS, MOST_WORK // max(self._lag(season), 1) ** 2)

    def season_objection(self, season: int) -> str | None:
        if (lag := self._lag(season)) > LONGEST_LAG:
            return (
                f"At a season of {season}, these orders reach {lag} steps back, and SARIMA is too slow beyond "
                f"{LONGEST_LAG}. Choose a shorter season or lower seasonal orders, or use Theta or LightGBM."
            )
        return None

    def estimate_seconds(self, history: History, context: Context) -> float:
        """A gap calls for a general solver, and each further one widens its band."""
        values = history.values[history.targets]
        starts, ends = spans(values)
        gaps = 1 - observed_counts(values) / np.maximum(ends - starts, 1)
        slowing = np.where((gaps > 0) & (gaps < 1), 1 + (0.02 + 0.15 * gaps) * self.own_season(history), 1)
        return super().estimate_seconds(history, context) * float(slowing.mean())

    def estimate(self, history: History, context: Context) -> Forecaster:
        if history.season == 1:
            context.note(f"Without a season this is ARIMA({self.p},{self.d},{self.q}).")
        orders = Orders(self.p, self.d, self.q, *self._seasonal_orders(history.season), history.season)
        return ArimaForecaster(history, context, orders)

    def _lag(self, season: int) -> int:
        p, d, q = self._seasonal_orders(season)
        return max(p + d, q) * season

    def _seasonal_orders(self, season: int) -> tuple[int, int, int]:
        return (self.seasonal_p, self.seasonal_d, self.seasonal_q) if season > 1 else (0, 0, 0)

    def fewest_values(self, positions: int) -> int:
        """What differencing and the autoregression use up, one value for each other parameter, and a few to spare."""
        p, d, q = self._seasonal_orders(positions)
        return self.p + self.d + self.q + (p + d) * positions + q + SPARE_VALUES
