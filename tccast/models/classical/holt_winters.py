"""Holt-Winters: exponential smoothing of a level, a trend and a season."""

from typing import Literal

from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.models.classical.panel import LikelihoodModel

LONGEST_SEASON = 400  # each point of the season has a first state to estimate


class HoltWinters(LikelihoodModel):
    remedy = "Choose a shorter season, or use theta."

    seasonality: Literal["auto", "additive", "multiplicative"] = Field(
        "additive", description="auto takes the form that fits each series' training data better."
    )
    damped: bool = Field(False, description="Let the trend fade over the horizon.")
    criterion: Literal["likelihood", "horizon"] = Field(
        "likelihood",
        description="likelihood: the least one-step error, as in the textbook. horizon: tries whole horizons too.",
    )
    steady_trend: bool = Field(
        True, description="Pass over a peak of the likelihood at which the trend follows the last few values."
    )
    training_steps: int = Field(20_000, ge=1000, le=10_000_000, description="Estimate on at most this many steps.")

    def most_steps(self, season: int) -> int:
        return self.training_steps

    def season_objection(self, season: int) -> str | None:
        if season > LONGEST_SEASON:
            return (
                f"Holt-Winters estimates every point of the season, and {season} is over its limit of "
                f"{LONGEST_SEASON}. Choose a shorter season, or use theta, prophet or lightgbm."
            )
        return None

    def objection(self, history: History, context: Context) -> str | None:
        if self.seasonality == "multiplicative" and (history.values[history.targets] < 0).any(axis=1).all():
            return "A multiplicative season needs positive values. Set seasonality to additive or auto."
        return super().objection(history, context)

    def fewest_values(self, positions: int) -> int:
        """Two seasons, and more values than parameters."""
        return max(2 * positions, positions + 6)

    def estimate(self, history: History, context: Context) -> Forecaster:
        from tccast.models.classical.winters import fit_winters

        if history.season == 1:
            context.note("Without a season this is Holt's method: a level and a trend.")
        horizon = history.horizon if self.criterion == "horizon" else None
        return fit_winters(history, context, self.seasonality, self.damped, horizon, self.steady_trend)
