"""PatchTST: patches, channel independence and window normalisation."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tccast.core.options import Effort
from tccast.models.neural.network import BY_EPOCHS, AttentionModel
from tccast.models.neural.settings import with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Shape


class PatchTst(AttentionModel):
    replayable = True
    token_seconds = 1.2e-6
    flat_head = True
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"width": 64, "layers": 3, "dropout": 0.2, "steps": 1500, "batch": 128, "learning_rate": 2e-3},
        "paper": {
            **BY_EPOCHS,
            "width": 128,
            "heads": 16,
            "layers": 3,
            "dropout": 0.2,
            "epochs": 100,
            "batch": 128,
            "learning_rate": 1e-4,
            "patience": 20,
            "loss": "mse",
        },
    }

    width: int = with_default("width", 32)
    growth: float = with_default("growth", 5.0)
    batch: int = with_default("batch", 64)
    learning_rate: float = with_default("learning_rate", 6e-3)
    layers: int = Field(2, ge=1, le=16, description="Encoder blocks.")
    patch: int = Field(16, ge=1, le=1024, description="Steps in one patch; at most the lookback is used.")
    stride: int = Field(8, ge=1, le=1024, description="Steps from one patch to the next; at most a patch is used.")

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.patchtst import PatchTstNetwork

        return PatchTstNetwork(shape, self.width, self.heads, self.layers, self.dropout, self.patch, self.stride)
