"""Devices, precision and memory. Only the tests in test_gpu.py need a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tccast.core.errors import Unsuitable
from tccast.models.neural.models import Lstm
from tccast.nets import device as devices
from tccast.nets.lstm import LstmNetwork
from tests.models.neural.preparing import NAMES, prepared, step_and_windows


class OneDevice(TorchDispatchMode):
    """Meta tensors accept some CPU operands that a GPU refuses or must wait for."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor) and x.dim()]
        assert all(tensor.is_meta for tensor in tensors), f"{function} was given a CPU tensor"
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", NAMES)
def test_a_step_stays_on_its_device_and_never_reads_a_value_back(name):
    """A meta tensor has no values, so reading one raises."""
    learn, windows, pairs = step_and_windows(name, torch.device("meta"))
    learn(windows.gather(pairs, 100), 1e-3)  # constant masks are made and moved in the first
    with OneDevice():
        assert learn(windows.gather(pairs, 100), 1e-3).is_meta


def test_the_device_check_catches_a_tensor_left_on_the_cpu():
    with OneDevice(), pytest.raises(AssertionError, match="CPU tensor"):
        torch.ones(3, device="meta")[torch.zeros(2, dtype=torch.int64)]


@pytest.mark.parametrize("cuda, mps, chosen", [(True, True, "cuda:0"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert str(devices.choose_device()) == chosen


def test_a_missing_device_is_refused_with_the_choices():
    model, history, context = prepared("lstm", device="cuda:99")
    with pytest.raises(Unsuitable, match=r"no device 'cuda:99'\. Choose from: auto, .*cpu"):
        model.fit(history, context)


@pytest.mark.parametrize("units, width, chosen", [(1, 512, "bfloat16"), (1, 32, "float32"), (0, 512, "float32")])
def test_auto_takes_bfloat16_only_for_a_wide_network_on_hardware_with_it(monkeypatch, units, width, chosen):
    monkeypatch.setattr(devices, "has_bfloat16_units", lambda device: units)
    assert devices.precision_name(devices.choose_precision("auto", torch.device("cpu"), width)) == chosen


@pytest.mark.parametrize("name", NAMES)
def test_bfloat16_reaches_the_loss_of_float32(name):
    losses = {}
    for precision in ("float32", "bfloat16"):
        model, history, context = prepared(name, steps=2, precision=precision, learning_rate=1e-3)
        model.fit(history, context)
        losses[context.details["precision"]] = context.details["validation_loss"]
    assert losses["bfloat16"] == pytest.approx(losses["float32"], rel=0.03)


ON_AVX2 = """
import torch
from tccast.profiling.measure import measure
from tccast.profiling.points import Probe
from tests.models.neural.preparing import NAMES, prepared

def trained_in(name, **settings):
    model, history, context = prepared(name, steps=1, batch=4, **settings)
    model.fit(history, context)
    return context.details["precision"]

assert {trained_in(name, precision="bfloat16") for name in NAMES} == {"bfloat16"}
assert trained_in("lstm", width=128) == "float32"
for asked, used in (("bfloat16", "bfloat16"), ("auto", "float32")):
    probe = Probe(model="tcct_3", length=8, horizon=2, batch=1, effort="standard", precision=asked, device="cpu")
    assert measure(probe).precision == used
assert torch.backends.mkldnn.enabled
"""


def test_a_processor_with_only_avx2_runs_bfloat16_when_told_to_and_never_chooses_it():
    """oneDNN reads its limit once, so this takes a process of its own."""
    limited = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", ON_AVX2], check=True, cwd=Path(__file__).parents[3], env=limited)


def memory_for(monkeypatch, windows):
    forward = LstmNetwork.forward

    def limited(network, inputs):
        if len(inputs.values) > windows * (1 if torch.is_grad_enabled() else 4):
            raise torch.OutOfMemoryError
        return forward(network, inputs)

    monkeypatch.setattr(LstmNetwork, "forward", limited)


def test_running_out_of_memory_gives_smaller_batches_and_says_so(monkeypatch):
    memory_for(monkeypatch, windows=10)
    model, history, context = prepared("lstm", steps=2, patience=100)
    model.fit(history, context)
    assert (context.details["batch"], context.details["steps"]) == (8, 8)
    assert "The device ran out of memory, so training took batches of 8 windows, not 32." in context.notes


def test_the_cpus_refusal_of_an_allocation_counts_as_running_out_of_memory():
    with pytest.raises(RuntimeError) as refusal:
        torch.empty(2**60, dtype=torch.uint8)
    assert devices.is_out_of_memory(refusal.value)
    assert not devices.is_out_of_memory(RuntimeError("shapes cannot be multiplied"))


def test_only_the_class_that_says_so_is_replayed():
    class Mine(Lstm):
        pass

    assert Lstm.replayable and not Mine.replayable


def test_a_window_too_large_for_the_device_is_a_skip_with_a_remedy(monkeypatch):
    memory_for(monkeypatch, windows=0)
    model, history, context = prepared("lstm")
    with pytest.raises(Unsuitable, match="Shorten the lookback"):
        model.fit(history, context)


@pytest.mark.parametrize(("width", "cores", "threads"), [(64, 2, 1), (64, 1, 1), (64, 4, 3), (64, 64, 8), (512, 2, 8)])
def test_a_narrow_network_leaves_one_of_the_usable_cores_free(width, cores, threads, monkeypatch):
    counts = [8]
    monkeypatch.setattr(torch, "get_num_threads", lambda: counts[-1])
    monkeypatch.setattr(torch, "set_num_threads", counts.append)
    devices.spare_a_core(width, cores)
    assert counts[-1] == threads
