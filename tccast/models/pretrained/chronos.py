"""Chronos-Bolt and Chronos-2: pretrained on other series, and used here without any training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from tccast.core.dataset import Covariate, Dataset
from tccast.core.forecast import Forecast
from tccast.core.history import History
from tccast.core.model import Aim, Context, Forecaster, Input, Model, Progress
from tccast.core.options import Effort, Precision
from tccast.core.series import slices
from tccast.models.features import holiday_counts
from tccast.models.pretrained.quantiles import expected_values, interpolated
from tccast.models.pretrained.weights import complaint, locate, on_disk, weights_fingerprint

if TYPE_CHECKING:
    from tccast.models.pretrained.pipelines import Pipeline

PATHS = 9  # that a pipeline follows for each series, beyond the steps that it was trained for
BATCH_STEPS = {"cpu": 2**14, "cuda": 2**19, "mps": 2**17}  # on a CPU, a batch should stay in the cache
DOWNLOAD_SHARE = 0.5  # of the progress bar, when there is a download
SIZES = {"amazon/chronos-2": "478 MB", "amazon/chronos-bolt-small": "191 MB"}
WEIGHTS_HELP = "A model name on the Hugging Face hub, or a folder with config.json and model.safetensors."
CONTEXT_HELP = "The most past steps to read. Time grows with it."


class Chronos(Model):
    libraries = ("torch", "chronos")
    holds_out = True  # it learns nothing, so the weights that are loaded also serve to rehearse
    shards = True
    architecture: ClassVar[str]
    step_seconds: ClassVar[float]  # roughly, for each step that it reads

    weights: str
    context: int
    precision: Precision = Field("auto", description="auto follows the hardware.")

    def objection(self, history: History, context: Context) -> str | None:
        return complaint(self.weights)

    def download_size(self) -> str | None:
        return None if on_disk(self.weights) else SIZES.get(self.weights, "of unknown size")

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
        from tccast.models.pretrained.pipelines import load

        downloaded = 0.0

        def report_download(share: float) -> None:
            nonlocal downloaded
            downloaded = DOWNLOAD_SHARE * share
            context.report(Progress(downloaded))

        folder, example = locate(self.weights, report_download), type(self).model_fields["weights"].default
        pipeline = load(folder, self.architecture, example, self.precision, context)
        lowest, highest = min(pipeline.quantiles), max(pipeline.quantiles)
        native = lowest <= min(context.levels) and max(context.levels) <= highest
        if not native:
            context.note(f"Its own quantiles stop at {lowest} and {highest}, so these are conformal.")
        if history.horizon > (reach := pipeline.model_prediction_length):
            context.note(f"It was trained for {reach} steps ahead. Later steps build on its own forecasts.")
        return ZeroShot(
            pipeline,
            min(self.context, pipeline.model_context_length),
            context.levels if native else None,
            context.aim,
            lambda share: context.report(Progress(downloaded + (1 - downloaded) * share)),
        )


class ChronosBolt(Chronos):
    architecture = "ChronosBoltModelForForecasting"
    step_seconds = 1.2e-5
    efforts: ClassVar[dict[Effort, dict[str, Any]]] = {"standard": {"context": 2_048}, "paper": {"context": 2_048}}

    weights: str = Field("amazon/chronos-bolt-small", min_length=1, max_length=255, description=WEIGHTS_HELP)
    context: int = Field(1_024, ge=1, le=2_048, description=CONTEXT_HELP)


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


@dataclass(eq=False)
class ZeroShot(Forecaster):
    pipeline: "Pipeline"
    context: int
    levels: tuple[float, ...] | None
    aim: Aim
    report: Callable[[float], None]

    def predict(self, history: History, origins: np.ndarray) -> Forecast:
        covariates, forecasts = _covariates(history), []
        # Origins never share a batch, so not even the rounding of one can depend on a later one.
        for index, origin in enumerate(origins.tolist()):
            batches = slices(len(history.targets), self._batch_size(history.horizon, origin, len(covariates)))
            parts = []
            for done, batch in enumerate(batches, 1):
                parts.append(self._forecast(history, covariates, history.targets[batch], origin))
                self.report((index + done / len(batches)) / len(origins))
            forecasts.append(Forecast.join(parts, axis=1))
        self.report = lambda share: None  # after the first batch of origins, the backtest moves the bar
        return Forecast.join(forecasts)

    def _batch_size(self, horizon: int, origin: int, covariates: int) -> int:
        paths = PATHS if horizon > self.pipeline.model_prediction_length else 1
        steps = paths * (1 + covariates) * (min(origin, self.context) + horizon)
        return BATCH_STEPS[self.pipeline.model.device.type] // steps

    def _forecast(self, history: History, covariates: list[Covariate], rows: np.ndarray, origin: int) -> Forecast:
        from tccast.models.pretrained.pipelines import predict

        start, own_levels = max(0, origin - self.context), self.pipeline.quantiles
        knowable = [_window(covariate, rows, start, origin, history.horizon) for covariate in covariates]
        quantiles = predict(self.pipeline, history.values[rows, start:origin], knowable, history.horizon)
        if self.aim == "mean":
            pairs = zip(quantiles, history.values[rows, :origin], strict=True)
            point = np.array([expected_values(own, own_levels, past) for own, past in pairs])
        else:
            point = interpolated(quantiles, own_levels, [0.5])[..., 0]
        wanted = np.sort(interpolated(quantiles, own_levels, self.levels))[None] if self.levels else None
        return Forecast(point[None], wanted)


def _covariates(history: History) -> list[Covariate]:
    holidays = [Covariate("holidays", "known", holiday_counts(history)[None])] if history.country else []
    return [*history.past, *history.known, *holidays]


def _window(covariate: Covariate, rows: np.ndarray, start: int, origin: int, horizon: int) -> Covariate:
    """A row for each series, from `start` for as far as it is knowable at the origin."""
    values = covariate.select(rows).values[:, start : origin + horizon if covariate.role == "known" else origin]
    return replace(covariate, values=np.broadcast_to(values, (len(rows), values.shape[1])))
