"""Chronos-Bolt and Chronos-2: pretrained on other series, and used here without any training."""

import json
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from tccast.core.dataset import Covariate, Dataset
from tccast.core.errors import Unsuitable
from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Context, Forecaster, Input, Model, Progress
from tccast.core.options import Effort, Precision
from tccast.models.chronos_weights import CONFIG, WEIGHTS, complaint, locate, weights_fingerprint
from tccast.models.features import holiday_counts, location_and_scale

if TYPE_CHECKING:
    from tccast.nets.chronos import Checkpoint, Pretrained

DECILES = np.arange(1, 10) / 10
BATCH_TOKENS = {"cpu": 1_024, "cuda": 32_768, "mps": 8_192}  # on a CPU, a batch should stay in the cache
DOWNLOAD_SHARE = 0.5  # of the progress bar, when there is a download
WEIGHTS_HELP = "A model name on the Hugging Face hub, or a folder with config.json and model.safetensors."
CONTEXT_HELP = "The most past steps to read. Time grows with it."


class Chronos(Model):
    libraries = ("torch", "safetensors.torch")
    holds_out = True  # it learns nothing, so the weights that are loaded also serve to rehearse
    architecture: ClassVar[str]
    step_seconds: ClassVar[float]  # roughly, for each step that it reads

    weights: str
    context: int
    precision: Precision = Field("auto", description="auto follows the hardware.")

    def objection(self, history: History, context: Context) -> str | None:
        return complaint(self.weights)

    def fingerprint(self) -> str:
        return weights_fingerprint(self.weights)

    def caution(self, dataset: Dataset) -> str | None:
        """A caution for data that the weights may have been trained on, which would flatter their score."""
        if dataset.about.simulated:
            return None
        why = "Chronos was pretrained on collections of public series, which its model cards do not list one by one."
        if dataset.about.key:
            return f"This data set is public, so the weights may have seen it and the score may flatter them. {why}"
        return f"If this is a well-known public data set, such as M4, the weights may have seen it. {why}"

    def estimate_seconds(self, history: History, context: Context) -> float:
        steps = min(history.steps, self.context) + history.horizon
        inputs = 1 + len(history.past) + len(history.known) + bool(history.country)
        return 0.3 + context.origins * len(history.targets) * inputs * steps * self.step_seconds

    def fit(self, history: History, context: Context) -> Forecaster:
        downloaded = 0.0

        def report_download(share: float) -> None:
            nonlocal downloaded
            downloaded = DOWNLOAD_SHARE * share
            context.report(Progress(downloaded))

        net = self._load(locate(self.weights, report_download), history, context)
        native = min(net.levels) <= min(context.levels) and max(context.levels) <= max(net.levels)
        if not native:
            context.note(f"Its own quantiles stop at {net.levels[0]} and {net.levels[-1]}, so these are conformal.")
        if history.horizon > net.reach:
            context.note(f"It was trained for {net.reach} steps ahead. Later steps build on its own forecasts.")
        return ZeroShot(
            net,
            min(self.context, net.longest_context),
            context.levels if native else None,
            lambda share: context.report(Progress(downloaded + (1 - downloaded) * share)),
        )

    @abstractmethod
    def _net(self, saved: "Checkpoint", history: History) -> "Pretrained": ...

    def _load(self, folder: Path, history: History, context: Context) -> "Pretrained":
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        from tccast.nets.chronos import Checkpoint
        from tccast.nets.device import MissingDevice, choose_device, choose_precision, device_name, precision_name

        try:
            config, device = json.loads((folder / CONFIG).read_bytes()), choose_device(context.device)
            if (config["architectures"], config["dense_act_fn"]) != ([self.architecture], "relu"):
                raise Unsuitable(
                    f"'{self.weights}' holds a {config['architectures'][0]}, and this model needs weights like "
                    f"{type(self).model_fields['weights'].default}."
                )
            precision = choose_precision(self.precision, device, config["d_model"])
            tensors = load_file(folder / WEIGHTS)
            net = self._net(Checkpoint(config, tensors, device, precision), history)
        except MissingDevice as error:
            raise Unsuitable(str(error)) from None
        except (KeyError, TypeError, ValueError, SafetensorError) as error:
            raise Unsuitable(
                f"The files in {folder} are damaged, or are not Chronos weights ({error!r}). Fetch them again."
            ) from error
        parameters = sum(tensor.numel() for tensor in tensors.values())
        context.details.update(device=device_name(device), precision=precision_name(precision), parameters=parameters)
        return net


class ChronosBolt(Chronos):
    architecture = "ChronosBoltModelForForecasting"
    step_seconds = 1.2e-5
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {"standard": {"context": 2_048}, "paper": {"context": 2_048}}

    weights: str = Field("amazon/chronos-bolt-small", min_length=1, max_length=255, description=WEIGHTS_HELP)
    context: int = Field(1_024, ge=1, le=2_048, description=CONTEXT_HELP)

    def _net(self, saved: "Checkpoint", history: History) -> "Pretrained":
        from tccast.nets.chronos import BoltNet

        return BoltNet(saved)


class Chronos2(Chronos):
    architecture = "Chronos2Model"
    step_seconds = 3.5e-5
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {"standard": {"context": 2_048}, "paper": {"context": 8_192}}

    weights: str = Field("amazon/chronos-2", min_length=1, max_length=255, description=WEIGHTS_HELP)
    context: int = Field(1_024, ge=1, le=8_192, description=CONTEXT_HELP)
    covariates: bool = Field(True, description="Read holidays and the known and past-only covariates.")

    @property
    def uses(self) -> frozenset[Input]:
        return frozenset(("holidays", "known", "past") if self.covariates else ())

    def _net(self, saved: "Checkpoint", history: History) -> "Pretrained":
        from tccast.nets.chronos import Chronos2Net

        return Chronos2Net(saved, covariates=bool(_covariates(history)))


@dataclass(eq=False)
class ZeroShot(Forecaster):
    net: "Pretrained"
    context: int
    levels: tuple[float, ...] | None
    report: Callable[[float], None]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        covariates, wanted = _covariates(history), (0.5, *(self.levels or ()))
        interpolation = np.array([np.interp(wanted, self.net.levels, row) for row in np.eye(len(self.net.levels))])
        quantiles = np.empty((len(origins), len(history.targets), history.horizon, len(wanted)))
        # Origins never share a batch, so not even the rounding of one can depend on a later one.
        for index, origin in enumerate(origins):
            steps = min(int(origin), self.context)
            size = self._batch_size(1 + len(covariates), steps + history.horizon)
            for start in range(0, len(history.targets), size):
                groups = _groups(history, covariates, history.targets[start : start + size], int(origin), steps)
                quantiles[index, start : start + size] = np.sort(self._unroll(groups, steps)) @ interpolation
                self.report((index + min((start + size) / len(history.targets), 1)) / len(origins))
        self.report = lambda share: None  # after the first batch of origins, the backtest moves the bar
        return Forecast(quantiles[..., 0], np.sort(quantiles[..., 1:]) if self.levels else None)

    def _batch_size(self, members: int, steps: int) -> int:
        return max(1, BATCH_TOKENS[self.net.saved.device.type] // (members * (steps // self.net.patch + 1)))

    def _unroll(self, groups: np.ndarray, steps: int) -> np.ndarray:
        """Quantiles [groups, horizon, the net's levels], from groups whose first `steps` are the past.

        Beyond the net's reach, each decile so far is continued as if it had happened, and the outcomes are pooled.
        """
        reach, deciles = self.net.reach, np.abs(np.subtract.outer(DECILES, self.net.levels)).argmin(axis=1)
        parts = [self._pass(groups[..., : steps + reach], steps)]
        for known in range(steps + reach, groups.shape[-1], reach):
            paths = groups[:, None, :, : known + reach].repeat(len(DECILES), axis=1)
            paths[:, :, 0, steps:known] = np.concatenate(parts, axis=1)[..., deciles].swapaxes(1, 2)
            skipped = max(0, known - self.net.longest_context)
            outcomes = self._pass(paths.reshape(-1, *paths.shape[2:])[..., skipped:], known - skipped)[..., deciles]
            pooled = np.quantile(outcomes.reshape(len(groups), len(DECILES), -1, len(DECILES)), self.net.levels, (1, 3))
            parts.append(np.moveaxis(pooled, 0, -1))
        return np.concatenate(parts, axis=1)

    def _pass(self, groups: np.ndarray, steps: int) -> np.ndarray:
        import torch

        # Scaled in float64: float32 would lose the movements of a series that is far from zero.
        past = groups[..., :steps].reshape(-1, steps)
        mean, scale = (moment.reshape(len(groups), -1, 1) for moment in location_and_scale(past))
        scaled = ((groups - mean) / scale).astype(np.float32)
        with torch.inference_mode():
            batches = torch.from_numpy(scaled).to(self.net.saved.device).split(self._batch_size(*groups.shape[1:]))
            quantiles = torch.cat([self.net(batch[..., :steps], batch[..., steps:]) for batch in batches]).cpu().numpy()
        varies = (np.abs(scaled[:, :1, :steps]) > 0).any(axis=-1, keepdims=True)  # a constant has no scale to err in
        return mean[:, :1] + varies * scale[:, :1] * quantiles


def _covariates(history: History) -> list[Covariate]:
    holidays = [Covariate("holidays", "known", holiday_counts(history)[None])] if history.country else []
    return [*history.past, *history.known, *holidays]


def _groups(history: History, covariates: list[Covariate], rows: np.ndarray, origin: int, steps: int) -> np.ndarray:
    """[rows, the series then its covariates, steps + horizon], NaN where not knowable at the origin."""
    groups = np.full((len(rows), 1 + len(covariates), steps + history.horizon), np.nan)
    groups[:, 0, :steps] = history.values[rows, origin - steps : origin]
    for member, covariate in enumerate(covariates, 1):
        ahead = history.horizon if covariate.role == "known" else 0
        values = covariate.values[rows if len(covariate.values) > 1 else rows * 0, origin - steps : origin + ahead]
        groups[:, member, : steps + ahead] = _mean_encoded(values, groups[:, 0]) if covariate.categories else values
    return groups


def _mean_encoded(codes: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Each category as the series' mean under it, drawn towards its overall mean by one value: Chronos-2's recipe."""
    encoded = np.full(codes.shape, np.nan)
    for row, overall in enumerate(location_and_scale(series)[0]):
        given = ~np.isnan(codes[row])
        categories, values = np.unique(codes[row, given], return_inverse=True)[1], series[row, : len(given)][given]
        totals, counts = np.bincount(categories, np.nan_to_num(values)), np.bincount(categories, ~np.isnan(values))
        encoded[row, given] = ((totals + overall) / (counts + 1))[categories]
    return encoded
