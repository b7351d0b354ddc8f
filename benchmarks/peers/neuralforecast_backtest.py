"""neuralforecast's own cross-validation, fitted once on batches of 64 windows, at the width and dropout of ours."""

from exchange import Request, in_order, serve
from neuralforecast import NeuralForecast
from neuralforecast.models import LSTM, TFT, VanillaTransformer

MODELS = {
    "lstm": (LSTM, {"encoder_hidden_size": 64, "decoder_hidden_size": 64}),
    "temporal_transformer": (
        VanillaTransformer,
        {"hidden_size": 64, "n_head": 4, "conv_hidden_size": 256, "dropout": 0.0},
    ),
    "tft": (TFT, {"hidden_size": 16, "n_head": 2, "dropout": 0.0}),
}
RECIPE = {"windows_batch_size": 64, "learning_rate": 1e-3, "scaler_type": "standard"}
QUIET = dict.fromkeys(("logger", "enable_progress_bar", "enable_model_summary", "enable_checkpointing"), False)


def backtest(task: Request) -> object:
    kind, sizes = MODELS[task.model]
    engine = NeuralForecast(
        [kind(task.horizon, task.lookback, max_steps=task.steps, accelerator="cpu", **sizes, **RECIPE, **QUIET)],
        task.frequency,
    )
    task.details["steps"] = task.steps
    return in_order(engine.cross_validation(task.table, n_windows=len(task.origins), step_size=task.horizon))


if __name__ == "__main__":
    serve(backtest)
