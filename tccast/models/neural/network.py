"""A network as a model of the catalogue: what it objects to, what it costs, and its fit."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from tccast.core.history import History
from tccast.core.model import Context, Forecaster
from tccast.core.series import spans
from tccast.models.neural.bias import bias_origins
from tccast.models.neural.budget import Budget, extension_steps
from tccast.models.neural.settings import NetworkSettings

STEP_SECONDS = 0.004  # what a training step costs whatever its size


class NetworkModel(NetworkSettings):
    """A subclass says how to `build` its network, and what it `uses`. The one trainer does the rest."""

    libraries = ("torch",)
    holds_out = True
    seeded = True
    # Roughly what one step of one window adds to training, at width 64.
    token_seconds: ClassVar[float] = 3e-6
    flat_head: ClassVar[bool] = False  # whether the last layer reads every position

    def objection(self, history: History, context: Context) -> str | None:
        starts, ends = spans(history.values[:, : context.validation_start])
        longest = int((ends - starts).max())
        if longest < context.lookback + history.horizon:
            return (
                f"One training window takes {context.lookback + history.horizon} steps (lookback and horizon), and "
                f"the longest series has {longest} before the validation block. Shorten the lookback or the horizon."
            )
        return None

    def estimate_seconds(self, history: History, context: Context) -> float:
        apart = self.layout == "univariate"
        windows = max(1, (context.validation_start - history.horizon) * (len(history.series) if apart else 1))
        budget = Budget(self, windows, min(self.batch, windows))
        forecasts = (context.origins + 64) * (len(history.targets) if apart else 1)  # with those that calibrate
        if self.debiases(context.aim):
            checked = len(bias_origins(history, context.lookback)) * (len(history.targets) if apart else 1)
            forecasts += 2 * checked if context.extends else checked
        steps = budget.steps + extension_steps(budget.steps) if context.extends else budget.steps
        passes = steps * budget.batch + forecasts / 3
        # Narrow layers are bound by memory traffic and wide ones by their products.
        size = self.width / 64 * (1 + self.width / 512)
        return steps * STEP_SECONDS + passes * (context.lookback + history.horizon / 2) * size * self.token_seconds

    def estimate_bytes(self, history: History, context: Context) -> float:
        """Weights with Adam's state, a head from every position to the horizon, and what a step keeps for backward."""
        head_positions = 1 + context.lookback // 8 if self.flat_head else 1
        weights = 60 * self.width**2 + self.width * history.horizon * head_positions
        return 16 * weights + 4 * self.batch * (context.lookback + history.horizon) * 60 * self.width

    def fit(self, history: History, context: Context) -> Forecaster:
        from tccast.models.neural.forecaster import train

        return train(self, history, context)


class AttentionModel(NetworkModel):
    """A network with multi-head attention."""

    heads: int = Field(4, ge=1, le=64, description="Attention heads. They must divide the width.")

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(
                f"a width of {self.width} cannot be split among {self.heads} heads. Change `width` or `heads`"
            )
        return self
