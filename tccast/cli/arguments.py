"""The command line's grammar. Options come from the same schemas as the app's forms."""

import argparse
from typing import Any, Literal, NoReturn, get_args, get_origin

from pydantic import BaseModel

from tccast.core.errors import InputError
from tccast.core.options import CurveOptions, RunOptions, StudyOptions, TaskOptions, value_type
from tccast.data.options import ReadOptions

_REPLACE = "Replace FILE even if tccast did not write it, or it was edited since."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tccast", description="Which forecasting model should I use on this series?")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *, data: bool = False, run: bool = False, json: bool = True) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(function=name)
        if data:
            _add_data(sub)
        if run:
            sub.add_argument("run", metavar="RUN", help="An id from `tccast runs`.")
        if json:
            sub.add_argument("--json", action="store_true", help="Print one JSON document; progress goes to stderr.")
        return sub

    app = command("app", "Open the dashboard.", json=False)
    app.add_argument("--port", type=int, help="The port to listen on.")
    app.add_argument("--no-browser", action="store_true", help="Do not open a browser.")
    app.add_argument("--share", metavar="HOST", help="Let others on the network in, at this name or address of yours.")
    command("datasets", "List the built-in data sets.")
    models = command("models", "List the models, or one model's settings.")
    models.add_argument("model", nargs="?", metavar="MODEL", help="Show this model's settings at each effort.")
    command("inspect", "Show how a file is understood.", data=True)

    _add_detach(_comparing(command("compare", "Backtest models and rank them.", data=True)))
    _comparing(command("advise", "Say whether deep learning will pay, and propose a comparison.", data=True))
    sweep = _comparing(command("sweep", "Choose the lookback on validation origins.", data=True))
    sweep.add_argument("--lookbacks", action="append", help="The candidates, with commas.")

    example = command("example", "Run a ready-made comparison: the course module's table, or TCCT on ETT.")
    example.add_argument("example", choices=("module", "tcct"))
    _add_options(example, RunOptions)
    _add_detach(example)

    runs = command("runs", "List earlier runs, then studies, lessons and unfinished work.")
    runs.add_argument("--all", action="store_true", help="List finished forecasts and sweeps too.")
    show = command("show", "Show the table of a run, a study or a lesson.", run=True)
    show.add_argument("--scorecard", action="store_true", help="Show how the recommended model did on each series.")
    _add_detach(command("refine", "Test a run's close rivals on more of the history.", run=True))
    cancel = command("cancel", "End a run. Finished results stay.", run=True)
    cancel.add_argument("--model", help="Skip only this model, and let the others go on.")
    _add_detach(command("resume", "Do what a run is missing.", run=True))
    forecast = command(
        "forecast", "Refit a run's model on all the data and forecast what follows.", run=True, json=False
    )
    forecast.add_argument("--model", help="One of the run's models. The default is the recommended one.")
    forecast.add_argument("--future", metavar="FILE", help="The known covariates over the horizon.")
    forecast.add_argument("--template", action="store_true", help="Write the table for --future instead, to fill in.")
    forecast.add_argument("--out", metavar="FILE", required=True, help="A .csv, .parquet or .xlsx file.")
    forecast.add_argument(
        "--force", action="store_true", help=f"{_REPLACE} Accept planned values that are far outside the history."
    )
    export = command("export", "Write a run to a file.", run=True, json=False)
    export.add_argument("--out", metavar="FILE", required=True, help=".csv .parquet .xlsx .md .tex .html or .zip")
    export.add_argument("--force", action="store_true", help=_REPLACE)
    export.add_argument(
        "--scores", action="store_true", help="To .csv or .parquet, write the scores, not the forecasts."
    )
    export.add_argument("--scorecard", action="store_true", help="Write a row for each series instead.")
    importing = command("import", "Add an exported zip to the workspace.")
    importing.add_argument("zip", metavar="FILE")
    importing.set_defaults(function="import_zip")
    command(
        "delete",
        "Delete a run. The last one on a data set takes the data and its forecasts with it.",
        run=True,
        json=False,
    )
    command("prepare", "Download and compute every example and lesson ahead of a class.", json=False)
    _add_options(command("profile", "Measure the TCCT networks' memory and time."), CurveOptions)

    study = command("study", "Run or resume one of the TCCT paper's experiments.")
    study.add_argument("study", choices=("ablation", "lengths", "transformers", "appendix", "stability"))
    _add_data(study, nargs="?", default="etth1")
    _add_options(study, StudyOptions)
    study.add_argument("--estimate", action="store_true", help="Only say how long it would take.")
    _add_detach(study)
    return parser


def _add_data(parser: Any, **arity: str) -> None:
    parser.add_argument("data", metavar="DATA", help="A file, or a name from `tccast datasets`.", **arity)
    _add_options(parser.add_argument_group("reading options, guessed when absent"), ReadOptions)


def _comparing(parser: Any) -> Any:
    parser.add_argument("--models", help="Names from `tccast models`, with commas. By default, the likely winners.")
    parser.add_argument("--set", action="append", default=[], metavar="MODEL.KEY=VALUE", help="Change a model setting.")
    _add_options(parser, TaskOptions)
    _add_options(parser, RunOptions)
    return parser


def _add_detach(parser: Any) -> None:
    parser.add_argument("--detach", action="store_true", help="Return at once; the work goes on in the background.")


def _add_options(parser: Any, schema: type[BaseModel]) -> None:
    """Values stay text, for the schema to convert and check."""
    for name, field in schema.model_fields.items():
        kind, _ = value_type(field.annotation)
        extra: dict[str, Any] = {}
        if kind is bool:
            extra["action"] = "store_true" if field.default is False else argparse.BooleanOptionalAction
        elif get_origin(kind) is tuple:
            extra["action"] = "append"
        elif get_origin(kind) is Literal:
            extra["choices"] = get_args(kind)
        parser.add_argument(f"--{name.replace('_', '-')}", help=(field.description or "").replace("%", "%%"), **extra)


def parse_settings(assignments: list[str]) -> dict[str, dict[str, str | None]]:
    settings: dict[str, dict[str, str | None]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        model, _, key = target.rpartition(".")
        if not (model and key and equals):
            raise InputError(f"--set {assignment} is not of the form MODEL.KEY=VALUE, as in --set lstm.width=128.")
        settings.setdefault(model, {})[key] = value or None
    return settings
