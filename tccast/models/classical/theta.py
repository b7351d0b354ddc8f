"""The Theta method (Assimakopoulos and Nikolopoulos 2000)."""

from typing import ClassVar

from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Model
from tccast.models.classical.panel import fit_panel, too_short

FEWEST_VALUES = 3


class Theta(Model):
    libraries: ClassVar[tuple[str, ...]] = ("scipy.linalg",)

    theta: float = Field(2.0, ge=1, le=100, description="The forecast keeps 1 - 1/theta of the linear trend.")

    def objection(self, history: History, context: Context) -> str | None:
        return too_short(history, FEWEST_VALUES, "Use naive, or fewer origins.")

    def fit(self, history: History, context: Context) -> Forecaster:
        return fit_panel(self._estimate, history, context, FEWEST_VALUES)

    def _estimate(self, history: History, context: Context) -> Forecaster:
        from tccast.models.classical.theta_fit import ThetaForecaster

        return ThetaForecaster(history, self.theta)
