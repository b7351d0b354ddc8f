"""Series that stay on the device, and the windows gathered from them by index.

A window is named by a pair (group, origin). A group is one series or, in a joint layout, all of them.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tccast.core.history import History
from tccast.core.series import spans
from tccast.models.neural.encoding import Encoding
from tccast.models.neural.step import Batch
from tccast.nets.inputs import Inputs, Shape

LEAST_COVARIATE_SCALE = 0.5  # an event that the lookback lacks, such as a promotion, is at most doubled


class DeviceWindows:
    def __init__(
        self, encoding: Encoding, history: History, lookback: int, normalise: bool, device: torch.device
    ) -> None:
        self.encoding, self.lookback, self.horizon = encoding, lookback, history.horizon
        self.normalise, self.device, self.season = normalise, device, history.season
        present = ~np.isnan(history.values[encoding.rows])
        self._learnable = self._grouped(present & encoding.trained[:, None])[..., : encoding.outputs]
        self._values = self._tensor(self._grouped(encoding.z_scores(history.filled)))
        self._observed = self._tensor(self._learnable)
        starts = spans(history.values)[0][encoding.rows]
        self._starts = self._tensor(self._grouped(starts[:, None]), torch.int64)
        self._least_scale = self._tensor(self._grouped(encoding.least_scale[:, None]))
        self._variables = {
            role: [(name, self._tensor(columns)) for name, columns in variables]
            for role, variables in encoding.variables(history).items()
        }
        self._offsets = torch.arange(-lookback, self.horizon, device=device)

    def shape(self, quantiles: int) -> Shape:
        groups, _, channels = self._values.shape
        names: dict[str, Any] = {
            role: tuple(name for name, columns in variables for _ in range(columns.shape[2]))
            for role, variables in self._variables.items()
        }
        sizes = (self.lookback, self.horizon, channels, self.encoding.outputs, quantiles, groups)
        return Shape(*sizes, season=self.season, **names)

    def pairs(self, first: int, end: int) -> np.ndarray:
        """[windows, 2]: the origins from `first` on with a real value in their lookback, and one ahead before `end`."""
        observed = self._learnable[:, :end].max(axis=2)
        seen = np.pad(observed.cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
        origins = np.arange(first, end)
        behind = seen[:, origins] - seen[:, np.maximum(origins - self.lookback, 0)]
        ahead = seen[:, np.minimum(origins + self.horizon, end)] - seen[:, origins]
        # A whole lookback where the series has room for one and a horizon; a short series gives what it has.
        start = observed.argmax(axis=1)[:, None]
        length = end - observed[:, ::-1].argmax(axis=1)[:, None] - start
        warm_up = np.minimum(self.lookback, np.maximum(length - self.horizon, length // 2))
        return np.argwhere((behind > 0) & (ahead > 0) & (origins >= start + warm_up)) + np.array([0, first])

    def place(self, pairs: np.ndarray) -> Tensor:
        return self._tensor(pairs, torch.int64)

    def gather(self, pairs: Tensor, end: int) -> Batch:
        """The windows at `pairs`. Steps from `end` on count as unobserved."""
        groups, origins = pairs.unbind(1)
        steps = origins[:, None] + self._offsets
        behind, ahead = steps[:, : self.lookback], steps[:, self.lookback :]
        values = self._lookbacks(groups, origins, behind)
        inputs = Inputs(
            values=values,
            calendar=self._columns("calendar", groups, steps),
            known=self._columns("known", groups, steps),
            past=self._columns("past", groups, behind),
            static=self._columns("static", groups, behind[:, :1])[:, 0],
            series=groups,
        )
        centre, scale = torch.zeros_like(values[:, :1]), torch.ones_like(values[:, :1])
        if self.normalise:
            inputs, centre, scale = _normalised(inputs, self._least_scale[groups])
        outputs = self.encoding.outputs
        truth = _take(self._values, groups, ahead)[..., :outputs]
        observed = _take(self._observed, groups, ahead) * (ahead < end)[..., None]
        return Batch(inputs, centre[..., :outputs], scale[..., :outputs], truth, observed)

    def _lookbacks(self, groups: Tensor, origins: Tensor, steps: Tensor) -> Tensor:
        """A series younger than the lookback repeats its whole seasons backwards, or all it has if that is less.

        A flat stretch in their place would be unlike any training window, and would be read as a sudden rise.
        """
        starts, steps = self._starts[groups], steps[..., None]
        ages = origins[:, None, None] - starts
        periods = torch.where(ages < self.season, ages.clamp(min=1), ages - ages % self.season)
        steps = torch.where(steps < starts, starts + (steps - starts) % periods, steps)
        _, length, channels = self._values.shape
        rows = groups[:, None, None] * length + steps.clamp(max=length - 1)
        values = self._values.view(-1, channels).gather(0, rows.flatten(0, 1)).view(steps.shape)
        return torch.where(ages > 0, values, 0.0)  # one that has not begun has only future values

    def _columns(self, role: str, groups: Tensor, steps: Tensor) -> Tensor:
        parts = [_take(columns, groups, steps) for _, columns in self._variables[role]]
        return torch.cat(parts, dim=2) if parts else self._values.new_empty(*steps.shape, 0)

    def _grouped(self, array: np.ndarray) -> np.ndarray:
        """[series, steps] to [groups, steps, channels]."""
        return array.T[None] if self.encoding.joint else array[..., None]

    def _tensor(self, array: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=dtype).to(self.device)


def _take(table: Tensor, groups: Tensor, steps: Tensor) -> Tensor:
    """[groups or 1, steps, columns] at [batch, length] steps. Steps off either end repeat that end."""
    rows, length, columns = table.shape
    index = steps.clamp(0, length - 1)
    if rows > 1:
        index = index + groups[:, None] * length
    return table.view(-1, columns).index_select(0, index.flatten()).unflatten(0, steps.shape)


def _normalised(inputs: Inputs, least_scale: Tensor) -> tuple[Inputs, Tensor, Tensor]:
    """Covariates are normalised as the values are, so that a linear effect is the same in every window."""
    lookback = inputs.values.shape[1]
    values, centre, scale = _standardised(inputs.values, lookback, least_scale)
    known, past = (
        _standardised(x, lookback, LEAST_COVARIATE_SCALE)[0] if x.shape[2] else x for x in (inputs.known, inputs.past)
    )
    return inputs._replace(values=values, known=known, past=past), centre, scale


def _standardised(x: Tensor, lookback: int, least_scale: Any) -> tuple[Tensor, Tensor, Tensor]:
    centre = x[:, :lookback].mean(dim=1, keepdim=True)
    centred = x - centre
    scale = centred[:, :lookback].square().mean(dim=1, keepdim=True).sqrt().clamp(min=least_scale)
    return centred / scale, centre, scale
