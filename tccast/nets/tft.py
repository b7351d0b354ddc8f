"""The Temporal Fusion Transformer (Lim et al. 2021)."""

from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional

from tccast.nets.inputs import Columns, Inputs, Shape
from tccast.nets.layers import Dropout


class GateAddNorm(nn.Module):
    """LayerNorm(residual + GLU(x)): a closed gate skips whatever made `x`."""

    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.value, self.gate = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)
        self.norm = nn.LayerNorm(outputs)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        x = self.dropout(x)
        # Two products and not `glu`, whose halves are strided: in narrow rows that costs more than the products.
        return self.norm(residual + self.value(x) * self.gate(x).sigmoid())


class GatedResidual(nn.Module):
    """The gated residual network, with an optional context [batch, 1, width]."""

    def __init__(self, inputs: int, width: int, outputs: int, dropout: float, context: bool = False) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, width), nn.Linear(width, width)
        self.context = nn.Linear(width, width, bias=False) if context else None
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)
        self.gate = GateAddNorm(width, outputs, dropout)

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        hidden = self.first(x) if self.context is None else self.first(x) + self.context(context)
        return self.gate(self.second(functional.elu(hidden)), self.skip(x))


class VariableEmbedding(nn.Module):
    """A linear map for each variable. Over the one-hot columns of a categorical one, that is an entity embedding."""

    def __init__(self, columns: Columns, width: int) -> None:
        super().__init__()
        variables = [(name, len(list(group))) for name, group in groupby(columns)]
        self.names = [name for name, _ in variables]
        self.sizes = [size for _, size in variables]
        maps = [nn.Linear(size, width) for size in self.sizes]
        self.maps = nn.ModuleList(maps)
        for embed in maps:
            # With torch's default the bias is as large as the signal, and the first steps go to finding the signal.
            nn.init.normal_(embed.weight, std=embed.in_features**-0.5)
            nn.init.zeros_(embed.bias)

    def forward(self, x: Tensor) -> list[Tensor]:
        parts = x.split(self.sizes, dim=-1) if self.sizes else ()
        return [embed(part.contiguous()) for embed, part in zip(self.maps, parts, strict=True)]


class VariableSelection(nn.Module):
    """Weighs the variables anew at each step, after a gated residual network for each."""

    def __init__(self, names: list[str], width: int, dropout: float, context: bool) -> None:
        super().__init__()
        self.names = names
        self.each = nn.ModuleList(GatedResidual(width, width, width, dropout) for _ in names)
        self.weigh = GatedResidual(len(names) * width, width, len(names), dropout, context) if names[1:] else None

    def forward(self, variables: list[Tensor], context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The weighted sum [batch, steps, width], and the weights [batch, steps, variables].

        A variable that is the same in every window may have a batch of 1, and is then worked on once.
        """
        if self.weigh is None:
            return self.each[0](variables[0]), torch.ones_like(variables[0][..., :1])
        weights = self.weigh(torch.cat(torch.broadcast_tensors(*variables), dim=2), context).softmax(dim=2)
        shares = weights.split(1, dim=2)
        first, *others = (share * each(x) for share, each, x in zip(shares, self.each, variables, strict=True))
        return sum(others, first), weights


class InterpretableAttention(nn.Module):
    """Causal attention whose heads share their values and are averaged, so that their weights can be added up."""

    def __init__(self, width: int, heads: int, shape: Shape) -> None:
        super().__init__()
        self.heads, self.horizon = heads, shape.horizon
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.merge = nn.Linear(width, width // heads), nn.Linear(width // heads, width)
        # Queries and keys start equal, so that a step first attends to those like it, such as the same weekday.
        nn.init.orthogonal_(self.query.weight)
        self.key.load_state_dict(self.query.state_dict())
        self.visible: Tensor
        visible = torch.ones(shape.horizon, shape.lookback + shape.horizon, dtype=torch.bool).tril(shape.lookback)
        self.register_buffer("visible", visible, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Only the horizon's steps ask, since nothing reads the others' answers."""
        query = self.query(x[:, -self.horizon :]).unflatten(2, (self.heads, -1)).transpose(1, 2)
        key = self.key(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
        value = self.value(x)[:, None].expand(-1, self.heads, -1, -1)
        return self.merge(functional.scaled_dot_product_attention(query, key, value, self.visible).mean(dim=1))


class TftNetwork(nn.Module):
    def __init__(self, shape: Shape, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.lookback = shape.lookback
        # From zero, so that a series that is seldom or never trained on is forecast as a typical one.
        self.series = nn.Parameter(torch.zeros(shape.series, width))
        self.embed_static = VariableEmbedding(shape.static, width)
        self.embed_observed = VariableEmbedding(("past values",) * shape.channels + shape.past, width)
        self.embed_position = VariableEmbedding(("steps from origin",), width)
        self.embed_known = VariableEmbedding((*shape.calendar, *shape.known), width)
        known = self.embed_position.names + self.embed_known.names
        self.select_static = VariableSelection(["series", *self.embed_static.names], width, dropout, context=False)
        self.select_lookback = VariableSelection(self.embed_observed.names + known, width, dropout, context=True)
        self.select_horizon = VariableSelection(known, width, dropout, context=True)
        self.contexts = nn.ModuleList(GatedResidual(width, width, width, dropout) for _ in range(4))
        self.encoder, self.decoder = (nn.LSTM(width, width, batch_first=True) for _ in range(2))
        self.lstm_gate = GateAddNorm(width, width, dropout)
        self.enrich = GatedResidual(width, width, width, dropout, context=True)
        self.attention = InterpretableAttention(width, heads, shape)
        self.attention_gate = GateAddNorm(width, width, dropout)
        self.feed_forward = GatedResidual(width, width, width, dropout)
        self.output_gate = GateAddNorm(width, width, dropout=0.0)
        self.emit = nn.Linear(width, shape.emitted)

    def forward(self, inputs: Inputs) -> Tensor:
        return self._run(inputs)[0]

    def variable_weights(self, inputs: Inputs) -> dict[str, list[tuple[str, float]]]:
        """For each of the three selections, the mean weight of its variables."""
        selections = {"static": self.select_static, "lookback": self.select_lookback, "horizon": self.select_horizon}
        return {
            part: list(zip(selection.names, weights.mean(dim=(0, 1)).tolist(), strict=True))
            for (part, selection), weights in zip(selections.items(), self._run(inputs)[1], strict=True)
        }

    def _run(self, inputs: Inputs) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
        series = functional.embedding(inputs.series, self.series)[:, None]
        static, static_weights = self.select_static([series, *self.embed_static(inputs.static[:, None])])
        for_selection, for_enrichment, hidden, cell = (encode(static) for encode in self.contexts)

        known, past, future = (
            torch.cat([inputs.calendar, inputs.known], dim=2),
            slice(self.lookback),
            slice(self.lookback, None),
        )
        observed = self.embed_observed(torch.cat([inputs.values, inputs.past], dim=2))
        lookback, lookback_weights = self.select_lookback(observed + self._known(known, past), for_selection)
        horizon, horizon_weights = self.select_horizon(self._known(known, future), for_selection)
        horizon = horizon.expand(len(lookback), -1, -1)

        encoded, state = self.encoder(lookback, (hidden.transpose(0, 1), cell.transpose(0, 1)))
        decoded, _ = self.decoder(horizon, state)
        local = self.lstm_gate(torch.cat([encoded, decoded], dim=1), torch.cat([lookback, horizon], dim=1))

        enriched = self.enrich(local, for_enrichment)
        attended = self.attention_gate(self.attention(enriched), enriched[:, self.lookback :])
        fused = self.output_gate(self.feed_forward(attended), local[:, self.lookback :])
        return self.emit(fused), (static_weights, lookback_weights, horizon_weights)

    def _known(self, known: Tensor, part: slice) -> list[Tensor]:
        """The position comes first. It gives the decoder an input even when nothing else is known of the future."""
        steps = known.shape[1]
        position = (torch.arange(steps, device=known.device) - self.lookback) * (2 / steps)
        return self.embed_position(position[None, part, None]) + self.embed_known(known[:, part])
