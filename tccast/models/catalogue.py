"""Every model that can be chosen by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from tccast.core.errors import invalid, unknown
from tccast.core.model import Model
from tccast.core.options import Effort
from tccast.models.tcct.presets import PRESETS

BASELINE = "seasonal_naive"
ENTRY_POINT_GROUP = "tccast.models"


@dataclass(frozen=True)
class Listing:
    name: str
    title: str
    family: str
    path: str  # module:class, imported when first needed
    summary: str
    preset: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model_class(self) -> type[Model]:
        return resolve_name(self.path)

    @property
    def is_network(self) -> bool:
        """Trained here by gradient descent, which leaves out the pretrained models."""
        return self.family in ("Network", "TCCT")

    @property
    def windowed(self) -> bool:
        """Whether the lookback matters to it."""
        return self.is_network or self.name == "linear"

    def configure(self, effort: Effort = "quick", settings: Mapping[str, Any] | None = None, name: str = "") -> Model:
        """`name` is the model's in its run, such as lstm@wide, for an error to point at the right settings."""
        return configure(self.model_class, name or self.name, effort, {**self.preset, **(settings or {})})


def configure(model_class: type[Model], name: str, effort: Effort, settings: Mapping[str, Any]) -> Model:
    """The model at an effort, with `settings` on top. Values may be text, as typed on a command line."""
    for key in settings.keys() - model_class.model_fields.keys():
        raise unknown(f"setting of {name}:", key, model_class.model_fields or ["(it has none)"])
    try:
        return model_class(**{**model_class.efforts.get(effort, {}), **settings})
    except ValidationError as error:
        raise invalid(error, name, title_of(name)) from None


# What each row is, with whatever it adds to the method of its name.
SUMMARIES = {
    "naive": "Repeats the last value.",
    "seasonal_naive": "Repeats the last season.",
    "linear": "Ridge regression from the lookback to the horizon, shrunk towards the mean season.",
    "croston": "Size over interval, for intermittent demand.",
    "theta": "Smoothing with half the trend, after a seasonal adjustment that also works on few cycles.",
    "holt_winters": "Smooths level, trend and season, preferring weights under which the trend is steady.",
    "sarima": "SARIMA(1,1,1)(0,1,1), at a shorter cycle if the season is too long.",
    "lightgbm": "A seasonal base and a linear start, plus boosted trees on lags, calendar and holidays.",
    "lightgbm_covariates": "The same base, linear start and trees, with the declared covariates.",
    "prophet": "Trend, holidays and every cycle that the data shows; refitted at each origin.",
    "chronos": "Zero-shot: pretrained on other series.",
    "chronos2": "Zero-shot, and it takes covariates.",
    "lstm": "Two LSTM layers and a dense layer that emits the horizon.",
    "patchtst": "A Transformer over patches of each series.",
    "temporal_transformer": "Two causal attention blocks; global on a panel.",
    "tft": "Temporal Fusion Transformer, with variable selection.",
    "auto": "Weighs several models on validation origins.",
}
EVERY_NETWORK = "Windows are normalised, and means scaled to past totals."


def _row(name: str, title: str, family: str, path: str, **preset: Any) -> Listing:
    summary = f"{SUMMARIES[name]} {EVERY_NETWORK}" if family == "Network" else SUMMARIES[name]
    return Listing(name, title, family, f"tccast.models.{path}", summary, preset)


def _tcct(name: str, title: str, summary: str) -> Listing:
    return Listing(name, title, "TCCT", "tccast.models.tcct:Tcct", f"{summary} {EVERY_NETWORK}", PRESETS[name])


# Cheapest first: a run takes its models in this order.
BUILT_IN = (
    _row("naive", "Naive", "Baseline", "baselines:Naive"),
    _row("seasonal_naive", "Seasonal naive", "Baseline", "baselines:SeasonalNaive"),
    _row("linear", "Linear", "Regression", "linear:Linear"),
    _row("croston", "Croston", "Classical", "classical.croston:Croston"),
    _row("theta", "Theta", "Classical", "classical.theta:Theta"),
    _row("holt_winters", "Holt-Winters", "Classical", "classical.holt_winters:HoltWinters"),
    _row("sarima", "SARIMA", "Classical", "classical.sarima:Sarima"),
    _row("lightgbm", "LightGBM", "Regression", "boosting.model:Boosting"),
    _row("lightgbm_covariates", "LightGBM + covariates", "Regression", "boosting.model:Boosting", covariates=True),
    _row("prophet", "Prophet", "Classical", "classical.prophet:Prophet"),
    _row("chronos", "Chronos-Bolt", "Pretrained", "pretrained.chronos:ChronosBolt"),
    _row("chronos2", "Chronos-2", "Pretrained", "pretrained.chronos:Chronos2"),
    _row("lstm", "LSTM", "Network", "neural.models:Lstm"),
    _row("patchtst", "PatchTST", "Network", "neural.models:PatchTst"),
    _row("temporal_transformer", "Temporal Transformer", "Network", "neural.models:TemporalTransformer"),
    _row("tft", "TFT", "Network", "neural.models:Tft"),
    _tcct("informer", "Informer", "ProbSparse attention with distilling."),
    _tcct("informer_plus", "Informer+", "Informer with full distilling: three encoders."),
    _tcct("tcct_1", "TCCT I", "Informer with CSPAttention."),
    _tcct("tcct_2", "TCCT II", "Informer with CSPAttention and dilated causal convolution."),
    _tcct("tcct_3", "TCCT III", "Informer with CSPAttention, dilated causal convolution and passthrough."),
    _tcct("tcct_4", "TCCT IV", "Informer with dilated causal convolution and passthrough."),
    _tcct("tcct_5", "TCCT V", "Informer with passthrough."),
    _tcct("tcct_6", "TCCT VI", "Informer with dilated causal convolution."),
    _tcct("transformer", "Transformer", "The vanilla encoder-decoder, with full attention."),
    _tcct("transformer_tcct", "Transformer + TCCT", "Full attention with all three TCCT parts."),
    _tcct("logtrans", "LogTrans", "LogSparse attention with convolutional queries and keys."),
    _tcct("logtrans_tcct", "LogTrans + TCCT", "LogSparse attention with all three TCCT parts."),
    _row("auto", "Auto ensemble", "Ensemble", "auto:Auto"),
)


@cache
def catalogue() -> dict[str, Listing]:
    """The built-in models, then those that installed packages offer through an entry point."""
    listings = {listing.name: listing for listing in BUILT_IN}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        listings.setdefault(
            point.name, Listing(point.name, point.name, "Plug-in", point.value, f"From {point.module}.")
        )
    return listings


def title_of(name: str) -> str:
    """Such as LSTM (wide) for lstm@wide. A user's class keeps its name."""
    base, _, label = name.partition("@")
    title = catalogue()[base].title if base in catalogue() else base
    return f"{title} ({label})" if label else title


def find(name: str) -> Listing:
    if name not in catalogue():
        raise unknown("model", name, catalogue())
    return catalogue()[name]
