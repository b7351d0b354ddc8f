import pytest
import torch

from tccast.nets.device import autocast
from tccast.nets.tcct import kernels
from tccast.profiling.memory import added_peak

CPU = torch.device("cpu")


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_recomputing_the_gelu_saves_its_memory_and_changes_no_gradient(monkeypatch, precision):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(*(kernels.FeedForward(256) for _ in range(4)))
    x = torch.randn(4, 256, 256, requires_grad=True)

    def gradients():
        with autocast(CPU, precision):
            loss = layers(x).float().square().sum()
        return torch.autograd.grad(loss, [x, *layers.parameters()])

    recomputed, less = gradients(), added_peak(gradients, CPU)
    monkeypatch.setattr(kernels, "NARROWEST_TO_RECOMPUTE", 512)
    assert all(map(torch.equal, recomputed, gradients()))
    assert added_peak(gradients, CPU) - less >= 2 * 4 * x.numel() * precision.itemsize
