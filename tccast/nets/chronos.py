"""The forward passes of Chronos-Bolt and Chronos-2, on the published weights.

The `chronos` package gives the same numbers, and the tests compare with it. It is not used here because importing it
takes longer than most backtests, and because inference can skip work that training needs.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, pad, rms_norm, scaled_dot_product_attention

MASKED = -1e30  # finite, so that a patch with nothing to attend to gives no NaN


@dataclass(frozen=True)
class Checkpoint:
    """Hands out weights on the device, in the precision that products run in. Sums between layers stay in float32."""

    config: Mapping[str, Any]
    tensors: Mapping[str, Tensor]
    device: torch.device
    precision: torch.dtype

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name].to(self.device, torch.float32)

    def after_norm(self, layer: str, *names: str) -> Tensor:
        """Projections that read a layer's normalised input, stacked, with the norm's gain folded in."""
        return torch.cat([self[f"{layer}.{name}.weight"] for name in names]) * self[f"{layer}.layer_norm.weight"]

    def normalise(self, hidden: Tensor) -> Tensor:
        return rms_norm(hidden, hidden.shape[-1:], eps=self.config["layer_norm_epsilon"]).to(self.precision)


class PatchEmbedding:
    def __init__(self, saved: Checkpoint, name: str, precision: torch.dtype) -> None:
        self.precision = precision
        self.hidden, self.output, self.residual = (
            [saved[f"{name}.{layer}_layer.{part}"].to(precision) for part in ("weight", "bias")]
            for layer in ("hidden", "output", "residual")
        )

    def __call__(self, patches: Tensor) -> Tensor:
        patches = patches.to(self.precision)
        return linear(linear(patches, *self.hidden).relu_(), *self.output).float() + linear(patches, *self.residual)


class FeedForward:
    def __init__(self, saved: Checkpoint, layer: str, name: str) -> None:
        self.widen = saved.after_norm(layer, f"{name}.wi").to(saved.precision)
        self.narrow = saved[f"{layer}.{name}.wo.weight"].to(saved.precision)

    def __call__(self, normalised: Tensor) -> Tensor:
        return linear(linear(normalised, self.widen).relu_(), self.narrow)


class Attention:
    def __init__(self, saved: Checkpoint, layer: str, name: str) -> None:
        self.heads = saved.config["num_heads"]
        self.inputs = saved.after_norm(layer, f"{name}.q", f"{name}.k", f"{name}.v").to(saved.precision)
        self.output = saved[f"{layer}.{name}.o.weight"].to(saved.precision)

    def __call__(self, normalised: Tensor, bias: Tensor, rotation: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """[batch, tokens, width]; `bias` is added to the scores [batch, heads, tokens, tokens]."""
        projected = linear(normalised, self.inputs).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        matching, values = projected[:2], projected[2]
        if rotation:
            halves_swapped = matching.roll(matching.shape[-1] // 2, -1)
            matching = torch.addcmul(matching * rotation[0], halves_swapped, rotation[1])
        return linear(_attend(matching[0], matching[1], values, bias), self.output)


class LoneAttention:
    """Attention among one token is a single matrix: it can only choose itself."""

    def __init__(self, saved: Checkpoint, layer: str, name: str) -> None:
        self.weight = (saved[f"{layer}.{name}.o.weight"] @ saved.after_norm(layer, f"{name}.v")).to(saved.precision)

    def __call__(self, normalised: Tensor) -> Tensor:
        return linear(normalised, self.weight)


class CrossAttention:
    def __init__(self, saved: Checkpoint, layer: str, name: str) -> None:
        self.heads = saved.config["num_heads"]
        self.query = saved.after_norm(layer, f"{name}.q").to(saved.precision)
        self.key, self.value, self.output = (saved[f"{layer}.{name}.{w}.weight"].to(saved.precision) for w in "kvo")

    def __call__(self, normalised: Tensor, memory: Tensor, bias: Tensor) -> Tensor:
        queries, keys, values = (
            linear(source, weight).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for source, weight in ((normalised, self.query), (memory, self.key), (memory, self.value))
        )
        return linear(_attend(queries, keys, values, bias), self.output)


class Pretrained:
    """Maps z-scored groups to z-scored quantiles [groups, steps, levels] of each group's first member.

    `past` is [groups, members, steps] and `future` [groups, members, steps ahead], both NaN where unknown.
    """

    reach: int  # the most steps in one pass

    def __init__(self, saved: Checkpoint) -> None:
        self.saved, self.settings = saved, saved.config["chronos_config"]
        self.patch: int = self.settings["input_patch_size"]
        self.longest_context: int = self.settings["context_length"]
        self.levels: list[float] = self.settings["quantiles"]
        self.tokens = saved["shared.weight"]
        self.embed = PatchEmbedding(saved, "input_patch_embedding", saved.precision)
        self.head = PatchEmbedding(saved, "output_patch_embedding", torch.float32)

    def __call__(self, past: Tensor, future: Tensor) -> Tensor:
        raise NotImplementedError

    def _patches(self, values: Tensor, before: bool) -> tuple[Tensor, Tensor]:
        """Patches [rows, count, values then flags], padded before or after, and which of them hold a value."""
        spare = -values.shape[-1] % self.patch
        patches = pad(values.flatten(0, 1), (spare, 0) if before else (0, spare), value=torch.nan)
        patches = patches.unflatten(-1, (-1, self.patch))
        observed = ~patches.isnan()
        return torch.cat([patches.nan_to_num(), observed], dim=-1), observed.any(dim=-1)

    def _with_separator(self, hidden: Tensor, observed: Tensor) -> tuple[Tensor, Tensor]:
        """The past's tokens with the one that marks its end, and the bias [rows, tokens] that hides empty patches."""
        count = int(self.settings["use_reg_token"])
        hidden = torch.cat([hidden, self.tokens[1 : 1 + count].expand(len(hidden), -1, -1)], dim=1)
        return hidden, pad(~observed * MASKED, (0, count)).to(self.saved.precision)


class BoltNet(Pretrained):
    """A T5 encoder over patches, and one decoder token that emits every step and quantile."""

    def __init__(self, saved: Checkpoint) -> None:
        super().__init__(saved)
        self.reach = self.settings["prediction_length"]
        self.encoder = [
            (Attention(saved, f"{layers}.0", "SelfAttention"), FeedForward(saved, f"{layers}.1", "DenseReluDense"))
            for layers in _blocks("encoder", saved.config["num_layers"])
        ]
        self.decoder = [
            (
                LoneAttention(saved, f"{layers}.0", "SelfAttention"),
                CrossAttention(saved, f"{layers}.1", "EncDecAttention"),
                FeedForward(saved, f"{layers}.2", "DenseReluDense"),
            )
            for layers in _blocks("decoder", saved.config["num_decoder_layers"])
        ]
        self.distances = saved["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        self.gains = saved["encoder.final_layer_norm.weight"], saved["decoder.final_layer_norm.weight"]

    def __call__(self, past: Tensor, future: Tensor) -> Tensor:
        norm = self.saved.normalise
        patches, observed = self._patches(past, before=True)
        hidden, hiding = self._with_separator(self.embed(patches), observed)
        hiding = hiding[:, None, None]
        bias = (hiding + self._distance_bias(hidden.shape[1])).contiguous()
        for attend, feed in self.encoder:
            hidden += attend(norm(hidden), bias)
            hidden += feed(norm(hidden))
        memory = (norm(hidden) * self.gains[0]).to(self.saved.precision)
        hidden = self.tokens[self.saved.config["decoder_start_token_id"]].repeat(len(past), 1, 1)
        for reflect, consult, feed in self.decoder:
            hidden += reflect(norm(hidden))
            hidden += consult(norm(hidden), memory, hiding)
            hidden += feed(norm(hidden))
        quantiles = self.head(norm(hidden) * self.gains[1]).view(len(past), len(self.levels), -1)
        return quantiles.mT[:, : future.shape[-1]]

    def _distance_bias(self, tokens: int) -> Tensor:
        """T5's buckets: one for each short distance, then logarithmic, and separate for the two directions."""
        positions, half = torch.arange(tokens, device=self.saved.device), len(self.distances) // 2
        offsets, exact = positions - positions[:, None], half // 2
        widest = self.saved.config["relative_attention_max_distance"] / exact
        far = exact + ((offsets.abs().clamp(min=1) / exact).log() / math.log(widest) * (half - exact)).long()
        buckets = torch.where(offsets.abs() < exact, offsets.abs(), far.clamp(max=half - 1)) + half * (offsets > 0)
        return self.distances[buckets].permute(2, 0, 1).to(self.saved.precision)


class Chronos2Net(Pretrained):
    """An encoder over past and future patches that attends in turn along time and across a group's members."""

    def __init__(self, saved: Checkpoint, covariates: bool) -> None:
        super().__init__(saved)
        self.reach = self.settings["max_output_patches"] * self.patch
        self.blocks = [
            (
                Attention(saved, f"{layers}.0", "self_attention"),
                (Attention if covariates else LoneAttention)(saved, f"{layers}.1", "self_attention"),
                FeedForward(saved, f"{layers}.2", "mlp"),
            )
            for layers in _blocks("encoder", saved.config["num_layers"])
        ]
        self.gain = saved["encoder.final_layer_norm.weight"]

    def __call__(self, past: Tensor, future: Tensor) -> Tensor:
        norm, members, squashed = self.saved.normalise, past.shape[1], self.settings["use_arcsinh"]
        hidden, hiding = self._tokens(*(values.asinh() if squashed else values for values in (past, future)))
        rotation, ahead = self._rotation(hidden.shape[1]), -(-future.shape[-1] // self.patch)
        for index, (along, across, feed) in enumerate(self.blocks, 1):
            hidden += along(norm(hidden), hiding[:, None, None], rotation)
            if index == len(self.blocks):  # nothing reads the past's tokens again
                hidden, hiding = hidden[:, -ahead:], hiding[:, -ahead:]
            if isinstance(across, LoneAttention):
                hidden += across(norm(hidden))
            else:
                mixed = across(_swap(norm(hidden), members), _swap(hiding, members)[:, None, None])
                hidden += _swap(mixed, hidden.shape[1])
            hidden += feed(norm(hidden))
        quantiles = self.head(norm(hidden[::members]) * self.gain).unflatten(-1, (len(self.levels), self.patch))
        quantiles = quantiles.mT.flatten(1, 2)[:, : future.shape[-1]]
        return quantiles.sinh() if squashed else quantiles

    def _tokens(self, past: Tensor, future: Tensor) -> tuple[Tensor, Tensor]:
        (before, observed), (after, _) = self._patches(past, before=True), self._patches(future, before=False)
        count, patches = before.shape[1], torch.cat([before, after], dim=1)
        times = torch.arange(-count * self.patch, after.shape[1] * self.patch, device=past.device)
        times = times / self.settings.get("time_encoding_scale", self.longest_context)
        embedded = self.embed(torch.cat([times.view(-1, self.patch).expand(len(patches), -1, -1), patches], dim=-1))
        hidden, hiding = self._with_separator(embedded[:, :count], observed)
        return torch.cat([hidden, embedded[:, count:]], dim=1), pad(hiding, (0, after.shape[1]))

    def _rotation(self, tokens: int) -> tuple[Tensor, Tensor]:
        """Rotary positions: the factors of a head's channels, and of the same with their halves swapped."""
        size, device = self.saved.config["d_kv"], self.saved.device
        rates = self.saved.config["rope_theta"] ** -(torch.arange(0, size, 2, device=device) / size)
        angles = torch.arange(tokens, device=device)[:, None] * rates
        cosines, sines = angles.cos().to(self.saved.precision), angles.sin().to(self.saved.precision)
        return torch.cat([cosines, cosines], dim=-1), torch.cat([-sines, sines], dim=-1)


def _blocks(stack: str, count: int) -> list[str]:
    return [f"{stack}.block.{index}.layer" for index in range(count)]


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """T5 does not scale its scores."""
    return scaled_dot_product_attention(queries, keys, values, bias, scale=1.0).transpose(1, 2).flatten(2)


def _swap(tokens: Tensor, inner: int) -> Tensor:
    """[groups * inner, outer, ...] to [groups * outer, inner, ...]."""
    return tokens.unflatten(0, (-1, inner)).transpose(1, 2).flatten(0, 1).contiguous()
