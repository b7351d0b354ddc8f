"""What the trainer needs to know of a network. Importing this module does not import torch."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from tccast.core.model import Aim, PanelModel
from tccast.core.options import Precision

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape

# univariate: each window holds one series. multivariate: it holds all of them, and all are forecast.
# many_to_one: it holds all of them, and only the scored ones are forecast.
Layout = Literal["univariate", "multivariate", "many_to_one"]
Loss = Literal["auto", "mae", "mse", "quantile"]
Schedule = Literal["cosine", "constant", "halving"]


@dataclass(frozen=True)
class Objective:
    """What a network emits for each step: quantiles at `levels`, then the mean if it is wanted."""

    levels: tuple[float, ...]
    mean: bool

    @property
    def size(self) -> int:
        return len(self.levels) + 1 if self.mean else len(self.levels)


class NetworkSettings(PanelModel):
    """The settings that all networks share, and the methods that the trainer calls."""

    # The width from which bfloat16 was measured to be faster on a CPU, if that is not the usual one.
    bfloat16_width: ClassVar[int | None] = None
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
    loss: Loss = Field(
        "auto", description="What training minimises. auto follows the metric; quantile gives intervals of its own."
    )
    unbiased: bool = Field(
        True,
        description="Where the metric rewards the mean, learn it beside any quantiles, and match each series' total.",
    )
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

    def objective(self, aim: Aim = "median", levels: tuple[float, ...] = ()) -> Objective:
        """Absolute errors teach the median, and squared ones the mean."""
        if self.loss == "quantile":
            return Objective(tuple(sorted({*levels, 0.5})), mean=self.unbiased and aim == "mean")
        if self.loss == "mse" or (self.loss == "auto" and aim == "mean"):
            return Objective((), mean=True)
        return Objective((0.5,), mean=False)

    def debiases(self, aim: Aim) -> bool:
        return self.unbiased and aim == "mean" and self.objective(aim).mean

    @abstractmethod
    def build(self, shape: "Shape") -> "nn.Module":
        """The untrained network. It maps `Inputs` to [batch, horizon, shape.emitted]."""

    def explain(self, network: Any, inputs: "Inputs") -> dict[str, Any] | None:
        """What the trained network makes of some validation windows: {"title": str, "values": {name: share}}."""
        return None


def with_default(name: str, default: Any) -> Any:
    """A shared setting with another default, keeping its bounds and description."""
    shared = NetworkSettings.model_fields[name]
    bounds = {key: getattr(rule, key) for rule in shared.metadata for key in ("ge", "gt", "le") if hasattr(rule, key)}
    return Field(default, description=shared.description, **bounds)
