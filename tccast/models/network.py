"""The settings that all networks share. Importing this module does not import torch."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input, PanelModel
from tccast.core.options import Precision
from tccast.core.series import spans
from tccast.models.budget import Budget

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape

# univariate: each window holds one series. multivariate: it holds all of them, and all are forecast.
# many_to_one: it holds all of them, and only the scored ones are forecast.
Layout = Literal["univariate", "multivariate", "many_to_one"]
Loss = Literal["mae", "mse", "quantile"]
Schedule = Literal["cosine", "constant", "halving"]

STEP_SECONDS = 0.004  # what a training step costs whatever its size
EVERY_INPUT: frozenset[Input] = frozenset({"calendar", "holidays", "known", "past", "static"})

# Published recipes count epochs at one learning rate, and check the validation loss after each.
BY_EPOCHS: dict[str, Any] = {"steps": None, "schedule": "constant", "clip": None, "patience": 5}
COURSE_RECIPE: dict[str, Any] = {**BY_EPOCHS, "epochs": 30, "learning_rate": 1e-3, "normalise": False}


def with_default(name: str, default: Any) -> Any:
    """A shared setting with another default, keeping its bounds and description."""
    shared = NetworkModel.model_fields[name]
    bounds = {key: getattr(rule, key) for rule in shared.metadata for key in ("ge", "gt", "le") if hasattr(rule, key)}
    return Field(default, description=shared.description, **bounds)


class NetworkModel(PanelModel):
    """A subclass says how to `build` its network, and what it `uses`. The one trainer does the rest."""

    libraries = ("torch",)
    holds_out = True
    seeded = True
    # The width from which bfloat16 was measured to be faster on a CPU, if that is not the usual one.
    bfloat16_width: ClassVar[int | None] = None
    # Roughly what one step of one window adds to training, at width 64.
    token_seconds: ClassVar[float] = 3e-6
    flat_head: ClassVar[bool] = False  # whether the last layer reads every position
    # True if a step runs the same kernels whatever the values, so that on CUDA it can be recorded once and replayed.
    # It is not inherited: a subclass may build a network of which that is untrue.
    replayable: ClassVar[bool] = False

    width: int = Field(64, ge=2, le=4096, description="The width of the hidden layers.")
    dropout: float = Field(0.1, ge=0, le=0.9, description="The share of hidden values dropped in training.")
    steps: int | None = Field(300, ge=1, le=10**8, description="The budget of steps. Empty: only epochs count.")
    growth: float = Field(
        1.0, ge=1, le=100, description="Past 10,000 windows, steps grow with their square root, up to this many times."
    )
    epochs: int = Field(200, ge=1, le=10_000, description="The most passes over the training windows.")
    batch: int = Field(32, ge=1, le=65_536, description="Windows in one step.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="Adam's highest learning rate.")
    schedule: Schedule = Field(
        "cosine", description="The learning rate warms up and decays (cosine), stays, or halves each epoch."
    )
    weight_decay: float = Field(0.0, ge=0, le=10, description="Decoupled weight decay, as in AdamW.")
    clip: float | None = Field(None, gt=0, le=1000, description="The largest gradient norm. Empty: no clipping.")
    patience: int = Field(4, ge=1, le=1000, description="Stop after this many validation checks without a gain.")
    loss: Loss = Field("mae", description="What training minimises. quantile gives the network its own intervals.")
    normalise: bool = Field(True, description="Centre and scale each window by its own lookback.")
    precision: Precision = Field(
        "auto", description="auto trains in bfloat16 only where the hardware is faster with it."
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.replayable = vars(cls).get("replayable", False)

    @property
    def layout(self) -> Layout:
        return "univariate"

    @abstractmethod
    def build(self, shape: "Shape") -> "nn.Module":
        """The untrained network. It maps `Inputs` to [batch, horizon, shape.emitted]."""

    def explain(self, network: Any, inputs: "Inputs") -> dict[str, Any] | None:
        """What the trained network makes of some validation windows: {"title": str, "values": {name: share}}."""
        return None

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
        passes = budget.steps * budget.batch + forecasts / 3
        # Narrow layers are bound by memory traffic and wide ones by their products.
        size = self.width / 64 * (1 + self.width / 512)
        return (
            budget.steps * STEP_SECONDS + passes * (context.lookback + history.horizon / 2) * size * self.token_seconds
        )

    def estimate_bytes(self, history: History, context: Context) -> float:
        """Weights with Adam's state, a head from every position to the horizon, and what a step keeps for backward."""
        weights = 60 * self.width**2 + self.width * history.horizon * (1 + context.lookback // 8 * self.flat_head)
        return 16 * weights + 4 * self.batch * (context.lookback + history.horizon) * 60 * self.width

    def fit(self, history: History, context: Context) -> Forecaster:
        from tccast.models.training.trainer import train

        return train(self, history, context)


class CourseModel(NetworkModel):
    """What the course module's two networks share. They read only the series, unless asked."""

    bfloat16_width = 64

    clip: float | None = with_default("clip", 1.0)
    covariates: bool = Field(False, description="Also read the calendar, holidays and the declared covariates.")

    @property
    def uses(self) -> frozenset[Input]:
        return EVERY_INPUT if self.covariates else frozenset()


class AttentionModel(NetworkModel):
    """A network with multi-head attention."""

    heads: int = Field(4, ge=1, le=64, description="Attention heads. They must divide the width.")

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be split among {self.heads} heads. Choose a multiple")
        return self
