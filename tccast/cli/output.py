"""Tables and progress bars for a terminal. Users' text is never read as markup."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from tccast.core.errors import InputError
from tccast.core.remedies import worded
from tccast.evaluation.metrics import METRICS
from tccast.lab.studies import Study
from tccast.report.sentences import judge
from tccast.report.wording import (
    MISSING,
    describe_run,
    duration,
    metric_value,
    noise_floor,
    number,
    progress_words,
    score_grid,
)
from tccast.results.results import Results
from tccast.results.scorecard import scorecard
from tccast.runs.jobs.job import OnStanding
from tccast.runs.suite import Suite, SuiteResults
from tccast.teaching import examples
from tccast.teaching.advice import hindsight
from tccast.workflows.refining import refining_recipe

SERIES_SHOWN = 20
_PIPE_WIDTH = 200
_MESSAGE_KEYS = ("notes", "reason", "problems", "cautions")


def _text(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), style)  # no terminal escapes from a file


def say(text: str = "", style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


def tell(message: str, style: str = "") -> None:
    """Say a note or a reason, with its options as flags."""
    say(worded(message, "shell"), style)


def print_json(document: Any) -> None:
    print(json.dumps(_with_flags(document), indent=1, allow_nan=False))


def _with_flags(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_flags(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_flags(item, key) for item in value]
    return worded(value, "shell") if isinstance(value, str) and key in _MESSAGE_KEYS else value


def print_table(headers: Sequence[str], rows: Iterable[Iterable[object]], numeric: Iterable[int] = ()) -> None:
    table, right = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True), set(numeric)
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_text(str(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=_PIPE_WIDTH)).print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yields a function to call with the fraction done and what is happening. A pipe gets a line for each stage."""
    console, stages = Console(stderr=True), set()
    columns = (BarColumn(), TextColumn("{task.percentage:3.0f}%"), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=1.0, visible=False)

        def update(fraction: float, text: str) -> None:
            progress.update(task, completed=fraction, description=text, visible=True)
            if not console.is_terminal and (stage := text.split(" · ")[0]) not in stages:
                stages.add(stage)
                console.print(_text(f"{fraction:4.0%} {stage}"))

        yield update


@contextmanager
def following() -> Iterator[OnStanding]:
    """Yields what to hand to a job's `wait`."""
    with progress_bar() as update:
        yield lambda standing: update(standing.fraction, progress_words(standing))


def print_suite(suite: Suite) -> None:
    results = suite.results()
    say(f"{suite.cover.title} · {suite.cover.kind} {suite.id} · {results.standing.status}", "bold")
    rows = (
        [row.case, row.model, row.ranked_by.upper(), number(row.error, 4), duration(row.seconds)]
        for row in results.table().itertuples()
    )
    print_table(["Case", "Model", "Metric", "Error", "Time"], rows, (3, 4))
    for problem in results.standing.problems:
        tell(problem)


def print_study(study: Study, results: SuiteResults) -> None:
    options, standing = study.options, results.standing
    say(f"{study.experiment.title} · {study.dataset.about.title} · {standing.status}", "bold")
    say(f"Test MSE, z-scored: mean ± standard deviation over {options.repeats} seeds, at {options.effort} effort.")
    models, rows = study.cells(results)
    print_table(["Case", *models], ([case, *row] for case, row in rows.items()), range(1, len(models) + 1))
    for finding in study.findings(results):
        say(f"The paper: {finding.claim}. This run: {finding.outcome}.", "bold")
        say(f"  {finding.evidence}")
    for sentence in (study.yardstick(results), *standing.problems):
        tell(sentence)


def print_run(results: Results) -> None:
    spec = results.spec
    say(f"{spec.title} · run {results.id} · {results.status}", "bold")
    say(describe_run(results))
    if spec.about.credit:
        say(spec.about.credit, "dim")
    headers, *lines = score_grid(results, ids=True)
    print_table(headers, lines, range(1, len(headers) - 1))
    verdict = judge(results)
    say(verdict.text, "bold")
    for caution in verdict.cautions:
        tell(caution)
    with suppress(InputError):
        origins = refining_recipe(results).task.origins
        say(f"To test the close rivals on {origins} origins: tccast refine {results.id}")
    for remark in filter(None, (*noise_floor(results.noise_floor()), hindsight(results), *results.remarks())):
        tell(remark, "dim")
    if spec.example == "module":
        _print_module_table(results)


def print_scorecard(results: Results) -> None:
    card, metric = scorecard(results), results.metric
    say(f"{results.chosen(None).entry.title} on each series, the largest error first", "bold")
    rows = (
        [
            row.series,
            number(row.error),
            metric_value("bias", row.bias),
            metric_value("coverage_80", row.coverage_80),
            row.best,
            row.flags,
        ]
        for row in card.fillna({"best": MISSING}).head(SERIES_SHOWN).itertuples()
    )
    print_table(["Series", METRICS[metric][0], "Bias", "80% band covers", "Best model", "Flags"], rows, (1, 2, 3))
    if len(card) > SERIES_SHOWN:
        say(f"For all {len(card):,}: tccast export {results.id} --scorecard --out scorecard.csv")


def _print_module_table(results: Results) -> None:
    table = examples.module_table(results)
    headers = ["Model", "MAE, all origins", "MAE, last window", "Module's MAE (other data)", "Time", "Memory"]
    print_table(headers, examples.module_cells(table).values(), range(1, 6))
    for sentence in (*examples.ranking_differences(table), examples.MODULE_CAVEAT):
        say(sentence)
