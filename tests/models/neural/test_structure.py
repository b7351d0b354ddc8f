"""The networks as plain torch modules."""

from dataclasses import replace

import pytest
import torch
from torch.nn import functional

from tccast.core.errors import InputError
from tccast.models.catalogue import find
from tccast.models.neural.step import synthetic_batch
from tccast.nets.inputs import Shape
from tccast.nets.layers import Dropout, softmax_attention
from tccast.nets.patchtst import patches
from tccast.nets.tft import GatedResidual, InterpretableAttention

NAMES = ["lstm", "temporal_transformer", "tft", "patchtst"]
BARE = Shape(lookback=21, horizon=5, series=3, season=7)
FULL = replace(BARE, calendar=("weekday",) * 2, known=("price", "event", "event"), past=("visits",), static=("area",))


def built(name, shape=BARE, **settings):
    torch.manual_seed(0)
    network = find(name).configure("quick", settings).build(shape).eval()
    return network, synthetic_batch(shape, 6, torch.device("cpu")).inputs


def shifted(inputs, field, step):
    changed = getattr(inputs, field).clone()
    changed[:, step] += 3
    return inputs._replace(**{field: changed})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("lookback, horizon", [(1, 1), (5, 9), (37, 3)])
def test_any_lookback_gives_every_quantile_of_every_step(name, lookback, horizon):
    network, inputs = built(name, Shape(lookback, horizon, quantiles=3, season=7))
    assert network(inputs).shape == (6, horizon, 3)


@pytest.mark.parametrize("name", NAMES)
def test_a_forecast_does_not_depend_on_the_rest_of_its_batch(name):
    network, inputs = built(name)
    torch.testing.assert_close(network(inputs)[2:3], network(inputs._make(x[2:3] for x in inputs)))


@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize("field, step", [("calendar", -1), ("known", -1), ("known", 19), ("past", -1), ("static", 0)])
def test_every_kind_of_input_reaches_the_forecast(name, field, step):
    network, inputs = built(name, FULL)
    assert not torch.allclose(network(inputs), network(shifted(inputs, field, step)))


def test_the_lstm_has_two_layers_of_64_and_one_dense_layer():
    network, _ = built("lstm")
    layers = sum(4 * 64 * (inputs + 64 + 2) for inputs in (1, 64))
    assert sum(weights.numel() for weights in network.parameters()) == layers + (64 + 1) * BARE.horizon


def test_a_step_of_the_temporal_transformer_sees_no_later_step():
    network, inputs = built("temporal_transformer")
    before, after = network.encode(inputs), network.encode(shifted(inputs, "values", 10))
    assert torch.equal(before[:, :10], after[:, :10])
    assert (before[:, 10:] != after[:, 10:]).any(dim=2).all()


@pytest.mark.parametrize("name", ["temporal_transformer", "tft"])
def test_the_series_embedding_tells_equal_windows_apart(name):
    network, inputs = built(name)
    torch.nn.init.normal_(network.series)
    assert not torch.allclose(network(inputs), network(inputs._replace(series=(inputs.series + 1) % 3)))


def test_a_step_of_the_tft_sees_no_later_known_input():
    network, inputs = built("tft", FULL)
    before, after = network(inputs), network(shifted(inputs, "known", FULL.lookback + 3))
    assert torch.equal(before[:, :3], after[:, :3])
    assert (before[:, 3:] != after[:, 3:]).all()


def test_the_tft_weighs_whole_variables_and_keeps_past_ones_from_the_horizon():
    network, inputs = built("tft", FULL)
    weights = {part: dict(pairs) for part, pairs in network.variable_weights(inputs).items()}
    known = ["steps from origin", "weekday", "price", "event"]
    assert {part: list(shares) for part, shares in weights.items()} == {
        "static": ["series", "area"],
        "lookback": ["past values", "visits", *known],
        "horizon": known,
    }
    assert [sum(shares.values()) for shares in weights.values()] == pytest.approx([1, 1, 1])


def test_a_gated_residual_network_with_a_closed_gate_only_normalises():
    network, x = GatedResidual(8, 8, 8, dropout=0), torch.randn(2, 3, 8)
    network.gate.gate.bias.data[:] = -100
    torch.testing.assert_close(network(x), functional.layer_norm(x, (8,)))


def test_interpretable_attention_is_one_mean_weight_matrix_on_shared_values():
    attention, x = InterpretableAttention(8, 2, Shape(4, 3)), torch.randn(7, 8)
    heads = zip(attention.query(x).split(4, 1), attention.key(x).split(4, 1), strict=True)
    later = torch.full((7, 7), -torch.inf).triu(1)
    weights = sum((query @ key.T / 2 + later).softmax(1) for query, key in heads) / 2
    torch.testing.assert_close(attention(x[None])[0], attention.merge(weights @ attention.value(x))[4:])


def test_patches_overlap_by_their_stride_and_reach_the_latest_step():
    assert patches(torch.arange(7)[None], length=4, stride=2)[0].tolist() == [[0, 1, 2, 3], [2, 3, 4, 5], [4, 5, 6, 6]]


def test_a_lookback_of_336_makes_42_patches():
    assert len(built("patchtst", Shape(336, 96))[0].positions) == 42


@pytest.mark.parametrize("causal", [False, True])
def test_plain_products_in_bfloat16_agree_with_the_fused_kernel(causal):
    parts = torch.randn(3, 2, 4, 9, 8, generator=torch.Generator().manual_seed(0))
    fused = functional.scaled_dot_product_attention(*parts, is_causal=causal)
    torch.testing.assert_close(softmax_attention(*parts.bfloat16(), causal=causal).float(), fused, atol=0.03, rtol=0)


def test_dropout_drops_its_share_everywhere_keeps_the_mean_and_rests_at_inference():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(20_001, 8, requires_grad=True)
    dropped = dropout(ones)
    dropped.sum().backward()
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.25] * 8, abs=0.015)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(ones.grad, dropped)
    assert dropout.eval()(ones) is ones


def test_heads_that_do_not_divide_the_width_are_refused():
    with pytest.raises(InputError, match="width of 30 cannot be split among 4 heads"):
        find("patchtst").configure("quick", {"width": 30})


def test_a_setting_with_its_own_default_keeps_its_bounds():
    with pytest.raises(InputError, match="dropout` cannot be 2"):
        find("lstm").configure("quick", {"dropout": 2})
