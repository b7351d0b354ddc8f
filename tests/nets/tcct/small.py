"""Small networks and inputs for them."""

import torch

from tccast.models.neural.step import synthetic_batch
from tccast.models.tcct.presets import PRESETS
from tccast.nets.inputs import Shape
from tccast.nets.tcct.architecture import Architecture
from tccast.nets.tcct.network import TcctNetwork

SIZES = {"width": 8, "heads": 2, "factor": 2, "dropout": 0.0, "lookback": 37, "start_token": 11, "horizon": 6}


def architecture(preset="informer", **changes):
    return Architecture(**{**SIZES, "inputs": 3, "outputs": 2, "features": 4, **PRESETS[preset], **changes})


def network_and_inputs(preset="informer", batch=3, **changes):
    torch.manual_seed(0)
    a = architecture(preset, **changes)
    shape = Shape(a.lookback, a.horizon, a.inputs, a.outputs, calendar=("calendar",) * a.features)
    return TcctNetwork(a).eval(), synthetic_batch(shape, batch, torch.get_default_device()).inputs


def queries_keys_values(steps, batch=2, dtype=torch.float64):
    return torch.randn(3, batch, 2, steps, 4, dtype=dtype, generator=torch.Generator().manual_seed(0))
