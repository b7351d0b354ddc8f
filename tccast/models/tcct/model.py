"""Informer, TCCT, LogTrans and the vanilla Transformer: the settings of their one network."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input
from tccast.core.options import Effort
from tccast.models.neural.network import AttentionModel
from tccast.models.neural.settings import Layout, with_default
from tccast.nets.tcct.architecture import Architecture, AttentionKind, EncoderKind, halved

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Inputs, Shape

MOST_CHANNELS = 12  # that mode=auto reads jointly
STEPS_FOR_A_CHANNEL = 100  # training steps that it wants for each
MAP_SIZE = 32  # cells along each side of a stored attention map


class Tcct(AttentionModel):
    replayable = True
    token_seconds = 1.4e-5
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"width": 128, "heads": 4, "dropout": 0.05, "steps": 600, "batch": 32, "learning_rate": 1.5e-3},
        "paper": {
            "width": 512,
            "heads": 8,
            "decoder_blocks": 2,
            "start_token": 1.0,
            "dropout": 0.05,
            "steps": None,
            "epochs": 6,
            "batch": 32,
            "learning_rate": 1e-4,
            "schedule": "halving",
            "patience": 3,
            "loss": "mse",
            "unbiased": False,
            "normalise": False,
        },
    }

    attention: AttentionKind = Field("probsparse", description="The self-attention of encoder and decoder.")
    csp: bool = Field(False, description="CSPAttention: only half of the channels go through self-attention.")
    dilated: bool = Field(False, description="Distil with dilated causal convolutions.")
    passthrough: bool = Field(False, description="Give the decoder every encoder block's output, not only the last.")
    encoder: EncoderKind = Field(
        "distilling", description="Halve the length between blocks; also add shorter encoders; or neither (plain)."
    )
    mode: Literal["auto", "univariate", "multivariate", "many_to_one"] = Field(
        "auto", description="Read one series, or all to forecast all, or all to forecast the scored ones."
    )
    heads: int = Field(
        2, ge=1, le=64, description="Attention heads. They must divide the width, or with CSP half of it."
    )
    encoder_blocks: int = Field(3, ge=1, le=8, description="Blocks in the main encoder.")
    decoder_blocks: int = Field(1, ge=1, le=8, description="Blocks in the decoder.")
    factor: int = Field(5, ge=1, le=1000, description="ProbSparse keeps this many queries for each unit of ln(length).")
    start_token: float = Field(0.25, ge=0, le=1, description="The share of the lookback that the decoder starts from.")
    width: int = with_default("width", 64)
    dropout: float = with_default("dropout", 0.0)
    steps: int | None = with_default("steps", 250)
    batch: int = with_default("batch", 16)
    learning_rate: float = with_default("learning_rate", 3e-3)

    @model_validator(mode="after")
    def _heads_divide_half_the_width(self) -> Self:
        if self.csp and self.width % (2 * self.heads):
            raise ValueError(
                f"CSPAttention halves the width among the heads. Set `width` to a multiple of {2 * self.heads}"
            )
        return self

    @property
    def uses(self) -> frozenset[Input]:
        return frozenset({"calendar"})

    @property
    def layout(self) -> Layout:
        return "univariate" if self.mode == "auto" else self.mode

    def architecture(
        self, lookback: int, horizon: int, inputs: int = 1, outputs: int = 1, features: int = 0
    ) -> Architecture:
        """These settings on a task. `tccast.nets.tcct.geometry` draws from it without torch."""
        shared = self.model_dump(include=set(Architecture.__dataclass_fields__) - {"start_token"})
        return Architecture(
            **shared,
            lookback=lookback,
            start_token=round(self.start_token * lookback),
            horizon=horizon,
            inputs=inputs,
            outputs=outputs,
            features=features,
        )

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.tcct.network import TcctNetwork

        sizes = (shape.lookback, shape.horizon, shape.channels, shape.emitted, len(shape.calendar))
        return TcctNetwork(self.architecture(*sizes))

    def estimate_seconds(self, history: History, context: Context) -> float:
        settled = self.model_copy(update={"mode": self._mode(history, context)})
        return AttentionModel.estimate_seconds(settled, history, context) * (1.3 if self.encoder != "distilling" else 1)

    def _mode(self, history: History, context: Context) -> Layout:
        return suited_mode(history, context.validation_start) if self.mode == "auto" else self.mode

    def fit(self, history: History, context: Context) -> Forecaster:
        mode = self._mode(history, context)
        forecaster = AttentionModel.fit(self.model_copy(update={"mode": mode}), history, context)
        context.note(_mode_note(mode, history))
        if self.dilated and (self.encoder == "plain" or self.encoder_blocks == 1):
            context.note("This encoder does not distil, so it has no convolution to dilate.")
        origin = max(context.validation_start, history.steps - history.horizon)
        context.details.update(
            mode=mode,
            kernel=attention_kernel(forecaster, history, origin),
            attention=attention_maps(forecaster, history, origin),
        )
        return forecaster


def suited_mode(history: History, training_steps: int) -> Layout:
    """Series are read jointly only if they are few, long and recorded together.

    A joint window uses up all the series at once, so a wide or short panel has too few to learn its channels from.
    """
    count = len(history.series)
    if not 1 < count <= min(MOST_CHANNELS, training_steps // STEPS_FOR_A_CHANNEL):
        return "univariate"
    if np.isnan(history.values[:, :training_steps]).mean(axis=1).max() > 0.2:
        return "univariate"
    return "multivariate" if len(history.targets) == count else "many_to_one"


def _mode_note(mode: Layout, history: History) -> str:
    count = len(history.series)
    return {
        "univariate": "Univariate: each forecast reads one series.",
        "multivariate": f"Multivariate: each forecast reads all {count} series, and all of them are learnt.",
        "many_to_one": f"Many-to-one: each forecast reads all {count} series, and only the scored ones are learnt.",
    }[mode]


def attention_maps(forecaster: Any, history: History, origin: int, size: int = MAP_SIZE) -> list[dict[str, Any]]:
    """The self-attention of each encoder block of a fitted `Tcct`, for the first target's window at `origin`.

    `weights` is [queries][keys], oldest first, averaged over heads and at most `size` a side; `steps` is the
    block's own length.
    """
    from tccast.nets.tcct import inspection

    architecture = forecaster.network.architecture
    maps = inspection.attention_maps(forecaster.network, _window(forecaster, history, origin), size)
    return [
        {
            "title": f"Encoder block {index + 1}",
            "steps": halved(architecture.lookback, index if architecture.distils else 0),
            "weights": weights[0].mean(dim=0).cpu().double().round(decimals=4).tolist(),
        }
        for index, weights in enumerate(maps)
    ]


def attention_kernel(forecaster: Any, history: History, origin: int) -> str:
    """In the precision of training, which can change torch's choice."""
    from tccast.nets.device import autocast, choose_precision
    from tccast.nets.tcct.inspection import kernels_behind

    model, device = forecaster.model, forecaster.device
    with autocast(device, choose_precision(model.precision, device, model.width, model.bfloat16_width)):
        return kernels_behind(forecaster.network(_window(forecaster, history, origin)))


def _window(forecaster: Any, history: History, origin: int) -> "Inputs":
    from tccast.models.neural.windows import DeviceWindows

    encoding, lookback = forecaster.encoding, forecaster.context.lookback
    windows = DeviceWindows(encoding, history.cut(origin), lookback, forecaster.model.normalise, forecaster.device)
    return windows.gather(windows.place(np.array([[0 if encoding.joint else history.targets[0], origin]])), 0).inputs
