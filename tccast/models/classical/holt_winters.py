"""Holt-Winters: exponential smoothing of a level, a trend and a season."""

from typing import ClassVar, Literal

from pydantic import Field

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Model
from tccast.models.classical.panel import fit_panel, likelihood_seconds, too_short

LONGEST_SEASON = 400  # each point of the season has a first state to estimate


class HoltWinters(Model):
    shards = True
    libraries: ClassVar[tuple[str, ...]] = ("scipy.optimize",)

    seasonality: Literal["auto", "additive", "multiplicative"] = Field(
        "auto", description="auto takes the form that fits each series' training data better."
    )
    damped: bool = Field(False, description="Let the trend fade over the horizon.")
    criterion: Literal["horizon", "likelihood"] = Field(
        "horizon",
        description="horizon prefers weights that forecast whole training horizons better, or are steadier.",
    )
    training_steps: int = Field(20_000, ge=1000, le=10_000_000, description="Estimate on at most this many steps.")

    def objection(self, history: History, context: Context) -> str | None:
        if history.season > LONGEST_SEASON:
            return (
                f"Holt-Winters estimates every point of the season, and {history.season} is over its limit of "
                f"{LONGEST_SEASON}. Choose a shorter season, or use theta, prophet or lightgbm."
            )
        if self.seasonality == "multiplicative" and (history.values[history.targets] < 0).any(axis=1).all():
            return "A multiplicative season needs positive values. Set seasonality to additive or auto."
        return too_short(history, _fewest(history.season), "Choose a shorter season, or use theta.")

    def estimate_seconds(self, history: History, context: Context) -> float:
        return 0.1 + likelihood_seconds(history)

    def fit(self, history: History, context: Context) -> Forecaster:
        if history.season == 1:
            context.note("Without a season this is Holt's method: a level and a trend.")
        return fit_panel(self._estimate, history, context, _fewest(history.season), self.training_steps)

    def _estimate(self, history: History, context: Context) -> Forecaster:
        from tccast.models.classical.winters import fit_winters

        horizon = history.horizon if self.criterion == "horizon" else None
        return fit_winters(history, context, self.seasonality, self.damped, horizon)


def _fewest(season: int) -> int:
    """Two seasons, and more values than parameters."""
    return max(2 * season, season + 6)
