"""What a fitted network of the family does with one window. torch is imported only when that is asked."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tccast.core.history import History
from tccast.nets.tcct.architecture import halved

if TYPE_CHECKING:
    from tccast.nets.inputs import Inputs

MAP_SIZE = 32  # cells along each side of a stored attention map


def attention_maps(forecaster: Any, history: History, origin: int, size: int = MAP_SIZE) -> list[dict[str, Any]]:
    """The self-attention of each encoder block of a fitted `Tcct`, for the first target's window at `origin`.

    `weights` is [queries][keys], oldest first, averaged over heads and at most `size` a side; `steps` is the
    block's own length.
    """
    from tccast.nets.tcct import inspection

    architecture = forecaster.network.architecture
    maps = inspection.attention_maps(forecaster.network, _window(forecaster, history, origin), size)
    return [
        {
            "title": f"Encoder block {index + 1}",
            "steps": halved(architecture.lookback, index if architecture.distils else 0),
            "weights": weights[0].mean(dim=0).cpu().double().round(decimals=4).tolist(),
        }
        for index, weights in enumerate(maps)
    ]


def attention_kernel(forecaster: Any, history: History, origin: int) -> str:
    """In the precision of training, which can change torch's choice."""
    from tccast.nets.device import autocast, choose_precision
    from tccast.nets.tcct.inspection import kernels_behind

    model, device = forecaster.model, forecaster.device
    with autocast(device, choose_precision(model.precision, device, model.width, model.bfloat16_width)):
        return kernels_behind(forecaster.network(_window(forecaster, history, origin)))


def _window(forecaster: Any, history: History, origin: int) -> "Inputs":
    from tccast.models.neural.windows import DeviceWindows

    encoding, lookback = forecaster.encoding, forecaster.context.lookback
    windows = DeviceWindows(encoding, history.cut(origin), lookback, forecaster.model.normalise, forecaster.device)
    return windows.gather(windows.place(np.array([[0 if encoding.joint else history.targets[0], origin]])), 0).inputs
