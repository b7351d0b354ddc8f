import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tccast.nets.tcct import attention
from tccast.nets.tcct.attention import Full, LogSparse, ProbSparse, self_attention
from tccast.nets.tcct.inspection import kernels_behind
from tccast.profiling.flops import FlopCounter
from tccast.profiling.points import theorem_gflop, theorem_share, theorem_weights
from tests.nets.tcct import plain
from tests.nets.tcct.small import architecture, queries_keys_values


def weights_of(mechanism, steps):
    q, k, _ = queries_keys_values(steps, batch=1)
    return mechanism(q, k, torch.eye(steps, dtype=q.dtype).expand(1, 2, -1, -1), steps)[0, 0]


def test_csp_has_31_25_percent_of_the_canonical_projection_weights():
    blocks = [self_attention(architecture(width=64, csp=csp)) for csp in (False, True)]
    canonical, csp = (sum(w.numel() for w in block.parameters() if w.ndim > 1) for block in blocks)
    assert csp / canonical == 0.3125
    assert (canonical, csp) == (theorem_weights(64, False), theorem_weights(64, True))


@pytest.mark.parametrize("steps", [20, 200])
@pytest.mark.parametrize("width", [32, 256])
def test_counted_flops_are_those_of_theorem_1(steps, width):
    counted = []
    for csp in (False, True):
        with FlopCounter() as counter:
            self_attention(architecture("transformer", width=width, csp=csp))(torch.randn(3, steps, width), steps)
        assert counter.flops / 1e9 == pytest.approx(theorem_gflop(steps, width, csp, batch=3))
        counted.append(counter.flops / (2 * 3))
    projections, products = 4 * steps * width**2, 2 * steps**2 * width
    assert counted == [projections + products, 0.3125 * projections + 0.5 * products]
    assert 0.3125 < theorem_share(steps, width) < 0.5


def test_csp_sends_only_one_half_through_attention():
    block, x = self_attention(architecture("transformer_tcct")), torch.randn(1, 9, 8)
    reads = torch.autograd.functional.jacobian(lambda x: block(x, 9)[0, 4], x)[:, 0] != 0  # [output, step, input]
    assert reads[:4].any(dim=0).nonzero().tolist() == [[4, channel] for channel in range(4)]
    assert reads[4:, :, 4:].all()
    assert not reads[4:, :, :4].any()


def test_logsparse_sees_itself_its_near_past_and_doubling_distances():
    seen = weights_of(LogSparse(), 64) > 0
    assert sorted((63 - seen[63].nonzero()).flatten().tolist()) == [0, 1, 2, 3, 4, 5, 6, 8, 16, 32]
    assert seen[2].nonzero().flatten().tolist() == [0, 1, 2]
    assert not seen.triu(1).any()


@pytest.mark.parametrize("masked", [False, True])
def test_probsparse_is_full_attention_when_every_query_is_kept(masked):
    q, k, v = queries_keys_values(30)
    full = Full(masked)(q, k, v, 30)
    torch.testing.assert_close(ProbSparse(masked, factor=8)(q, k, v, 30), full)
    assert not torch.allclose(ProbSparse(masked, factor=7)(q, k, v, 30), full)


@pytest.mark.parametrize("training", [False, True])
def test_probsparse_keeps_c_ln_l_queries_and_gives_the_others_the_mean(training):
    weights = weights_of(ProbSparse(masked=False, factor=3).train(training), 100)
    assert (~torch.isclose(weights, torch.tensor(0.01).double()).all(dim=1)).sum() == 3 * 5


def test_probsparse_at_inference_is_repeatable_and_independent_of_the_batch():
    q, k, v = queries_keys_values(100, batch=5)
    mechanism = ProbSparse(masked=False, factor=2)
    assert not torch.equal(mechanism(q, k, v, 100), mechanism(q, k, v, 100)), "training draws new keys"
    together = mechanism.eval()(q, k, v, 100)
    attention.inference_sample.cache_clear()
    state = torch.manual_seed(123).get_state()
    torch.testing.assert_close(mechanism(q[3:4], k[3:4], v[3:4], 100), together[3:4])
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("kind", "masked", "steps", "rows", "kernel"),
    [
        ("full", False, 40, 40, "unfused"),
        ("full", True, 40, 7, "unfused"),
        ("full", False, 140, 140, "flash"),
        ("full", True, 140, 140, "flash"),
        ("full", True, 140, 130, "flash"),
        ("probsparse", False, 140, 140, "unfused"),
        ("probsparse", True, 140, 7, "unfused"),
        ("logsparse", True, 40, 7, "unfused"),
        ("logsparse", True, 140, 140, "flash"),
        ("logsparse", True, 160, 160, "unfused"),
        ("logsparse", True, 160, 7, "unfused"),
    ],
)
def test_each_path_gives_the_plain_values_and_gradients(kind, masked, steps, rows, kernel, monkeypatch):
    monkeypatch.setattr(attention, "LONGEST_MASKED", 150)
    mechanism = {"full": Full(masked), "probsparse": ProbSparse(masked, 5), "logsparse": LogSparse()}[kind].eval()
    qkv = queries_keys_values(steps, batch=1).requires_grad_()
    fast = mechanism(*qkv.float(), rows)
    heads = [plain.attention_weights(kind, q, k, masked) @ v for q, k, v in qkv[:, 0].unbind(1)]
    slow = torch.stack(heads)[None, :, -rows:]
    assert kernels_behind(fast) == kernel
    torch.testing.assert_close(fast, slow.float())
    gradients = [torch.autograd.grad(output.square().sum(), qkv)[0] for output in (fast, slow)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_fall_back_to_the_math_kernel_is_named():
    with sdpa_kernel(SDPBackend.MATH):
        assert kernels_behind(Full(False)(*queries_keys_values(140).requires_grad_(), 140)) == "math"
