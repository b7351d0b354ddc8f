"""The Theta method (Assimakopoulos and Nikolopoulos 2000)."""

from typing import ClassVar

from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.models.classical.panel import SeriesModel

FEWEST_VALUES = 3


class Theta(SeriesModel):
    remedy = "Choose a shorter season or horizon, or use naive."
    libraries: ClassVar[tuple[str, ...]] = ("scipy.linalg",)

    theta: float = Field(2.0, ge=1, le=100, description="The forecast keeps 1 - 1/theta of the linear trend.")
    short_seasons: bool = Field(
        True, description="Also find a season in one to five cycles, which are too few for the usual test."
    )

    def fewest_values(self, positions: int) -> int:
        return FEWEST_VALUES

    def estimate(self, history: History, context: Context) -> Forecaster:
        from tccast.models.classical.theta_fit import ThetaForecaster

        return ThetaForecaster(history, context, self.theta, self.short_seasons)
