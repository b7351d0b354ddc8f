import subprocess
import sys

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from tccast.core.errors import InputError
from tccast.core.options import CurveOptions
from tccast.nets.tcct.architecture import logsparse_distances
from tccast.nets.tcct.attention import LogSparse
from tccast.profiling import measure as measuring
from tccast.profiling.flops import FlopCounter
from tccast.profiling.measure import Bench, bench_for, measure
from tccast.profiling.memory import added_peak
from tccast.profiling.points import BLOCK_PAIRS, Probe, block_title, probes_for, theorem_gflop
from tests.nets.tcct.small import network_and_inputs, queries_keys_values


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(measuring, "REPEATS", {2: float("inf")})


def probe(model="tcct_3", length=48, **fields):
    return Probe(model=model, length=length, **{"device": "cpu", "batch": 2, **fields})


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_point_has_every_figure(precision):
    point = measure(probe(precision=precision))
    assert (point.status, point.precision, point.device, point.kernel) == ("ok", precision, "cpu", "unfused")
    assert min(point.step_ms, point.inference_ms, point.gflop, point.step_spread_ms, point.inference_spread_ms) > 0
    bench = bench_for(probe())
    assert point.parameters == sum(weights.numel() for weights in bench.build(bench.shape).parameters())
    assert point.peak_mb > 4 * 4 * point.parameters / 2**20, "weights, gradients and Adam's two moments"


def test_the_measured_full_blocks_follow_theorem_1_and_csp_takes_less_memory():
    canonical, csp = (measure(probe(name, 200, subject="attention")) for name in BLOCK_PAIRS[0])
    assert canonical.gflop == pytest.approx(theorem_gflop(200, canonical.width, False, canonical.batch))
    assert csp.gflop == pytest.approx(theorem_gflop(200, csp.width, True, csp.batch))
    assert csp.peak_mb < canonical.peak_mb
    assert (csp.kernel, block_title(csp.model)) == ("flash", "Full, CSP")


@pytest.mark.parametrize("preset", ["informer_plus", "tcct_3", "transformer", "logtrans_tcct"])
def test_flops_agree_with_the_counter_of_torch_on_kernels_that_it_knows(preset):
    network, inputs = network_and_inputs(preset, lookback=140)
    with FlopCounter() as ours:
        network(inputs)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as theirs:
        network(inputs)
    assert ours.flops == theirs.get_total_flops() > 0


def test_flops_of_long_logsparse_attention_are_those_of_its_diagonals():
    q, k, v = queries_keys_values(600)
    with FlopCounter() as counter:
        LogSparse()(q, k, v, 600)
    assert counter.flops == 2 * 2 * q.numel() * len(logsparse_distances(600))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_peak_is_that_of_the_tensors_alive_together(device):
    def work():
        torch.empty(2**18, device=device)  # freed at once
        return torch.empty(2**17, device=device), torch.empty(2**18, device=device), bytearray(2**24)

    assert added_peak(work, torch.device(device)) == 4 * (2**17 + 2**18)


@pytest.mark.parametrize("subject", ["network", "attention"])
@pytest.mark.parametrize(("model", "length"), [("informer_plus", 600), ("transformer", 128), ("logtrans", 600)])
def test_the_estimate_that_guards_the_machine_is_above_the_measured_peak(model, length, subject):
    asked = probe(model, length, subject=subject)
    assert 1 < bench_for(asked).expected_bytes() / 2**20 / measure(asked).peak_mb < 8


def test_a_probe_too_large_for_the_machine_is_marked_without_being_run(monkeypatch):
    monkeypatch.setattr(Bench, "figures", lambda bench: pytest.fail("it ran"))
    point = measure(probe(length=1_000_000, batch=100_000))
    assert (point.status, point.step_ms, point.peak_mb) == ("out_of_memory", None, None)


def test_a_refused_allocation_is_a_marked_point_and_other_errors_are_not(monkeypatch):
    errors = [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("a bug")]

    def fail(bench):
        raise errors.pop(0)

    monkeypatch.setattr(Bench, "figures", fail)
    assert measure(probe()).status == "out_of_memory"
    with pytest.raises(RuntimeError, match="a bug"):
        measure(probe())


def test_a_model_outside_the_family_or_a_missing_device_is_refused_with_the_choices():
    with pytest.raises(InputError, match="Choose from: informer"):
        probes_for(CurveOptions(models=("lstm",)))
    with pytest.raises(InputError, match="Choose from: informer"):
        measure(probe("lstm"))
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        measure(probe(device="cuda:99"))


def test_probes_come_shortest_first_and_once_each():
    probes = probes_for(CurveOptions(models=("tcct_3", "informer", "tcct_3"), lengths=(96, 48, 96), batch=3))
    assert [(p.length, p.model) for p in probes] == [(48, "tcct_3"), (48, "informer"), (96, "tcct_3"), (96, "informer")]
    assert {p.batch for p in probes} == {3}


def test_settings_shapes_and_points_need_no_torch():
    modules = "tccast.models.tcct, tccast.nets.tcct.geometry, tccast.profiling.points"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], check=True)
