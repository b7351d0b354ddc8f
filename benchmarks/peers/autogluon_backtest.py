"""AutoGluon's medium_quality models, with amazon/chronos-2 for the small one and without Toto. Fitted once."""

from importlib import import_module

from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor
from exchange import Request, serve

MODELS = {name: {} for name in ("SeasonalNaive", "ETS", "Theta", "RecursiveTabular", "DirectTabular")}
MODELS["Chronos2"] = {"model_path": "amazon/chronos-2", "device": "cpu"}


def backtest(task: Request) -> object:
    pasts = [TimeSeriesDataFrame(past, id_column="unique_id", timestamp_column="ds") for past in task.pasts()]
    predictor = TimeSeriesPredictor(
        target="y",
        path=task.folder / "autogluon",
        prediction_length=task.horizon,
        freq=task.frequency,
        eval_metric="MASE",
        eval_metric_seasonal_period=task.season,
        quantile_levels=task.levels,
        verbosity=1,
    ).fit(pasts[0], hyperparameters=MODELS)
    if missing := set(MODELS) - set(predictor.model_names()):
        raise SystemExit(f"AutoGluon did not fit {missing}, so the comparison would be unfair.")
    predictor.persist()
    return [predictor.predict(past).sort_index()["0.5"] for past in pasts]  # the median, as MASE rewards


if __name__ == "__main__":
    for library in ("chronos", "lightgbm", "mlforecast", "statsforecast.models"):  # or its clock would include them
        import_module(library)
    serve(backtest)
