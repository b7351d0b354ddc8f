"""The `chronos-forecasting` package's pipelines: loading one, and asking it about a batch of series."""

import json
import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
import transformers
from chronos import Chronos2Model, Chronos2Pipeline, ChronosBoltPipeline
from chronos.chronos_bolt import ChronosBoltModelForForecasting
from safetensors import SafetensorError, safe_open

from tccast.core.dataset import Covariate
from tccast.core.errors import Unsuitable
from tccast.core.model import Context
from tccast.core.series import means
from tccast.models.pretrained.weights import CONFIG, WEIGHTS
from tccast.nets.device import MissingDevice, choose_device, choose_precision, device_name, precision_name

Pipeline: TypeAlias = ChronosBoltPipeline | Chronos2Pipeline
CLASSES: dict[str, tuple[Any, Any]] = {
    "ChronosBoltModelForForecasting": (ChronosBoltModelForForecasting, ChronosBoltPipeline),
    "Chronos2Model": (Chronos2Model, Chronos2Pipeline),
}


def load(folder: Path, architecture: str, example: str, precision: str, context: Context) -> Pipeline:
    """The weights in `folder`, which must be of the same architecture as those named by `example`."""
    transformers.logging.disable_progress_bar()
    # Naming the classes keeps the folder's files from choosing what code is run.
    model_class, pipeline_class = CLASSES[architecture]
    try:
        config, device = json.loads((folder / CONFIG).read_bytes()), choose_device(context.device)
        if (found := config["architectures"][0]) != architecture:
            raise Unsuitable(f"{folder} holds a {found}, and this model needs weights like {example}.")
        dtype = choose_precision(precision, device, config["d_model"])
        model = model_class.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        with safe_open(folder / WEIGHTS, "pt") as file:  # the library leaves what the file lacks random
            if missing := dict(model.named_parameters()).keys() - file.keys():
                raise KeyError(min(missing))
    except MissingDevice as error:
        raise Unsuitable(str(error)) from None
    except (LookupError, TypeError, ValueError, AssertionError, RuntimeError, SafetensorError) as error:
        raise Unsuitable(
            f"The files in {folder} are damaged, or are not Chronos weights ({error!r}). Fetch them again."
        ) from error
    parameters = model.num_parameters()
    context.details.update(device=device_name(device), precision=precision_name(dtype), parameters=parameters)
    return pipeline_class(model.to(device))


def predict(pipeline: Pipeline, past: np.ndarray, covariates: list[Covariate], horizon: int) -> np.ndarray:
    """Quantiles [series, horizon, levels]. Covariates have a row for each series, and start where `past` does."""
    # Centred here, in float64: the pipelines' float32 would lose the movements of a series that is far from zero.
    centre = means(past)[:, None]
    scale = np.sqrt(means((past - centre) ** 2))[:, None]  # zero for a constant, which is then forecast as it is
    scaled = (past - centre) / np.where(scale > 0, scale, 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "We recommend keeping prediction length")  # the row has a note for that
        if isinstance(pipeline, ChronosBoltPipeline):
            quantiles = pipeline.predict(torch.tensor(scaled, dtype=torch.float32), horizon)
        else:
            quantiles = torch.cat(pipeline.predict(_inputs(scaled, covariates), horizon, cross_learning=False))
    return centre[..., None] + scale[..., None] * np.sort(quantiles.numpy().mT)


def _inputs(targets: np.ndarray, covariates: list[Covariate]) -> list[dict[str, Any]]:
    """Each series with its own covariates. Text marks a category."""
    steps = targets.shape[1]
    inputs = [{"target": target, "past_covariates": {}, "future_covariates": {}} for target in targets]
    for place, covariate in enumerate(covariates):
        values = covariate.values
        rows = values.astype(str) if covariate.categories else values - means(values[:, :steps])[:, None]
        for own, row in zip(inputs, rows, strict=True):
            own["past_covariates"][str(place)] = row[:steps]
            if covariate.role == "known":
                own["future_covariates"][str(place)] = row[steps:]
    return inputs
