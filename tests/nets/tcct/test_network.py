from itertools import product

import pytest
import torch
from torch import nn

from tccast.models.tcct.presets import PRESETS
from tccast.nets.tcct.geometry import receptive_field, stages
from tccast.nets.tcct.inspection import attention_maps, kernels_behind
from tccast.nets.tcct.network import Distilling, Fold
from tests.nets.tcct import plain
from tests.nets.tcct.small import architecture, network_and_inputs

SWITCHES = {
    "attention": ["probsparse", "logsparse", "full"],
    "csp": [False, True],
    "dilated": [False, True],
    "passthrough": [False, True],
    "encoder": ["distilling", "full_distilling", "plain"],
}
COMBINATIONS = [dict(zip(SWITCHES, values, strict=True)) for values in product(*SWITCHES.values())]


def steps_read(layers, steps, position):
    """By gradients. Over many random windows, each step that can win a max-pool does."""
    torch.manual_seed(0)
    x = torch.randn(64, steps, 8, requires_grad=True)
    layers.eval()(x)[:, position].sum().backward()
    return tuple(x.grad.abs().sum(dim=(0, 2)).nonzero().flatten().tolist())


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        *((preset, {}) for preset in PRESETS),
        ("tcct_3", {"encoder": "full_distilling"}),
        ("tcct_3", {"encoder": "plain", "start_token": 0}),
        ("tcct_3", {"width": 128, "start_token": 37}),  # wide enough for the convolution kernel
    ],
)
def test_the_network_gives_the_plain_forecast_and_gradients(preset, changes):
    network, inputs = network_and_inputs(preset, batch=2, **changes)
    with torch.no_grad():
        network.train()(inputs)  # so that batch normalisation has statistics
        for weights in network.eval().parameters():
            weights += 0.05 * torch.randn_like(weights)
    fast, slow = network(inputs), plain.forecast(network, inputs)
    torch.testing.assert_close(fast, slow.float(), atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(output.square().mean(), network.parameters()) for output in (fast, slow)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("lookback", [1, 6, 37])
def test_every_combination_of_switches_trains_and_has_the_shapes_that_are_drawn(lookback):
    for switches in COMBINATIONS:
        network, inputs = network_and_inputs(batch=1, lookback=lookback, start_token=lookback // 2, **switches)
        shapes = {}
        for name, module in network.named_modules():
            module.register_forward_hook(lambda _, __, out, name=name, to=shapes: to.update({name: out.shape[1:]}))
        assert network.train()(inputs).isfinite().all()
        drawn = stages(network.architecture)
        for index, stage in enumerate(drawn):
            assert set(stage.sources) <= {earlier.name for earlier in drawn[:index]}
            assert not stage.sources or shapes[stage.name] == (stage.steps, stage.channels)
        assert drawn[-1].steps == 6


@pytest.mark.parametrize("index", [0, 1, 2])
def test_the_dilated_convolution_reads_only_the_past_at_doubling_distances(index):
    convolution = Distilling(architecture(dilated=True), index).convolution
    assert steps_read(convolution, 30, 20) == (20 - 2 * 2**index, 20 - 2**index, 20)
    assert steps_read(Distilling(architecture(), index).convolution, 30, 20) == (19, 20, 21)


@pytest.mark.parametrize("dilated", [False, True])
@pytest.mark.parametrize(("lookback", "blocks", "position"), [(96, 3, 12), (37, 3, -1), (37, 2, 0), (128, 4, 10)])
def test_the_drawn_receptive_field_is_that_of_the_gradients(dilated, lookback, blocks, position):
    network, _ = network_and_inputs(dilated=dilated, lookback=lookback, encoder_blocks=blocks)
    layers = nn.Sequential(*network.encoder.stacks[0].distilling)
    assert receptive_field(lookback, dilated, blocks, position)[0].positions == steps_read(layers, lookback, position)


def test_dilation_widens_the_receptive_field_and_never_looks_past_the_pooled_steps():
    fields = {d: [receptive_field(512, d, blocks, -4)[0].positions for blocks in (2, 3, 4)] for d in (False, True)}
    assert [len(field) for field in fields[False]] == [5, 13, 29]
    assert [len(field) for field in fields[True]] == [5, 17, 57]
    assert [max(field) for field in fields[True]] == [511 - 3 * pooled for pooled in (2, 4, 8)]


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("block", [0, 1])
def test_only_passthrough_carries_every_step_of_an_early_block_around_the_later_ones(passthrough, block):
    network, inputs = network_and_inputs(passthrough=passthrough)
    stack, outputs = network.encoder.stacks[0], []
    stack.blocks[block].register_forward_hook(lambda _, __, output: outputs.append(output))
    stack.distilling[block].register_forward_pre_hook(lambda _, arguments: arguments[0].detach())
    (gradient,) = torch.autograd.grad(network(inputs).sum(), outputs, allow_unused=True)
    assert (gradient != 0).all() if passthrough else gradient is None


def test_passthrough_cuts_outputs_into_consecutive_pieces_and_pads_the_oldest():
    outputs = [torch.arange(1.0, steps + 1).view(1, -1, 1) for steps in (7, 4, 2)]
    assert Fold([4, 2, 1])(outputs)[0].T.tolist() == [[0, 1], [2, 3], [4, 5], [6, 7], [1, 2], [3, 4], [1, 2]]


@pytest.mark.parametrize("preset", ["informer_plus", "tcct_3", "logtrans_tcct"])
def test_a_forecast_does_not_depend_on_the_other_windows(preset):
    network, inputs = network_and_inputs(preset, batch=5)
    alone = type(inputs)(*(tensor[2:3] for tensor in inputs))
    torch.testing.assert_close(network(alone), network(inputs)[2:3])


@pytest.mark.parametrize("preset", ["informer", "transformer", "logtrans"])
def test_attention_maps_are_the_plain_weights_and_shrink_to_rows_that_sum_to_one(preset):
    network, inputs = network_and_inputs(preset)
    block = network.encoder.stacks[0].blocks[0].attention
    x = network.encoder_embedding(inputs.values, inputs.calendar[:, :37])
    q, k, _ = block.qkv[0](x)[0].double().split(8, dim=1) + ((None,) if preset == "logtrans" else ())
    expected = plain.attention_weights(PRESETS[preset]["attention"], q[:, :4], k[:, :4], masked=False, factor=2)
    torch.testing.assert_close(attention_maps(network, inputs, size=64)[0][0, 0], expected.float())
    for small in attention_maps(network, inputs, size=8):
        torch.testing.assert_close(small.sum(dim=3), torch.ones(3, 2, 8))


@pytest.mark.parametrize(("preset", "lookback"), [*product(["tcct_3", "transformer", "logtrans"], [37, 600])])
def test_no_tensor_is_left_on_the_cpu_when_the_network_moves(preset, lookback):
    network, inputs = network_and_inputs(preset, lookback=lookback)
    inputs = type(inputs)(*(tensor.to("meta") for tensor in inputs))
    for training in (False, True):
        assert network.to("meta").train(training)(inputs).is_meta


@pytest.mark.gpu
@pytest.mark.parametrize("preset", ["transformer_tcct", "logtrans"])
def test_cuda_gives_the_forecast_of_the_cpu_and_names_its_kernel(preset):
    network, inputs = network_and_inputs(preset, width=64)
    expected = network(inputs)
    output = network.cuda()(type(inputs)(*(tensor.cuda() for tensor in inputs)))
    torch.testing.assert_close(output.cpu(), expected, atol=1e-2, rtol=1e-2)
    assert kernels_behind(output)
