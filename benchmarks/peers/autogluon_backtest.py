"""AutoGluon's medium_quality models, with amazon/chronos-2 for the small one and without Toto. Fitted once."""

from importlib import import_module

from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor
from autogluon.timeseries.utils.constants import AG_DEFAULT_N_JOBS
from exchange import Request, serve
from joblib import Parallel, delayed

MODELS = {name: {} for name in ("SeasonalNaive", "ETS", "Theta", "RecursiveTabular", "DirectTabular")}


def backtest(task: Request) -> object:
    models = MODELS | {"Chronos2": {"model_path": task.weights, "context_length": task.context, "device": "cpu"}}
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
    ).fit(pasts[0], hyperparameters=models)
    if missing := set(models) - set(predictor.model_names()):
        raise SystemExit(f"AutoGluon did not fit {missing}, so the comparison would be unfair.")
    predictor.persist()
    return [predictor.predict(past).sort_index()["0.5"] for past in pasts]  # the median, as MASE rewards


def import_libraries() -> None:
    for library in ("autogluon.timeseries", "lightgbm", "mlforecast", "statsforecast.models"):
        import_module(library)


if __name__ == "__main__":
    # Here and in the workers that it will reuse, or its clock would include the imports.
    import_module("chronos")
    import_libraries()
    Parallel(AG_DEFAULT_N_JOBS)(delayed(import_libraries)() for _ in range(4 * AG_DEFAULT_N_JOBS))
    serve(backtest)
