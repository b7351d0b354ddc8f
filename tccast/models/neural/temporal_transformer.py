"""The course module's temporal Transformer. On a panel it is global, with a series embedding."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from tccast.core.options import Effort
from tccast.models.neural.network import COURSE_RECIPE, AttentionModel, CourseModel
from tccast.models.neural.settings import with_default

if TYPE_CHECKING:
    from torch import nn

    from tccast.nets.inputs import Shape


class TemporalTransformer(CourseModel, AttentionModel):
    replayable = True
    token_seconds = 6e-6
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {
        "standard": {"steps": 1500, "batch": 64, "learning_rate": 3e-3, "dropout": 0.05},
        "paper": COURSE_RECIPE,
    }

    layers: int = Field(2, ge=1, le=16, description="Causal attention blocks.")
    dropout: float = with_default("dropout", 0.0)
    growth: float = with_default("growth", 5.0)
    learning_rate: float = with_default("learning_rate", 6e-3)

    def build(self, shape: "Shape") -> "nn.Module":
        from tccast.nets.temporal_transformer import TemporalTransformerNetwork

        return TemporalTransformerNetwork(shape, self.width, self.heads, self.layers, self.dropout)
