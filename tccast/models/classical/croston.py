"""Croston's method for intermittent demand."""

from typing import ClassVar, Literal

from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Model


class Croston(Model):
    libraries: ClassVar[tuple[str, ...]] = ("scipy.linalg",)

    variant: Literal["classic", "sba", "tsb"] = Field(
        "classic", description="classic: size over interval. sba: less its bias. tsb: fades when demand stops."
    )
    smoothing: float = Field(0.1, gt=0, le=1, description="The weight of the newest size and interval.")

    def fit(self, history: History, context: Context) -> Forecaster:
        from tccast.models.classical.smoothing import CrostonForecaster

        return CrostonForecaster(self.smoothing, self.variant)
