"""Tables and progress bars for a terminal. Users' text is never read as markup."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from tccast.api.run import Run, State
from tccast.lab.studies import Study, cells
from tccast.report.wording import noise_floor, score_grid, with_time_left
from tccast.runs.suite import Suite, SuiteState
from tccast.teaching import examples

_PIPE_WIDTH = 200


def _text(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), style)  # no terminal escapes from a file


def say(text: str = "", style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1, allow_nan=False))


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


def follow(run: Run) -> Run:
    with progress_bar() as update:

        def on_state(state: State) -> None:
            running = next((row.entry.title for row in state.rows if row.status == "running"), None)
            stage = running or ("Waiting for its turn" if state.status == "queued" else "Starting")
            update(state.fraction, with_time_left(stage, state.seconds_left))

        return run.wait(on_state)


def follow_suite(suite: Suite) -> SuiteState:
    with progress_bar() as update:
        return suite.wait(lambda now: update(now.fraction, with_time_left(now.stage, now.seconds_left)))


def print_study(study: Study, state: SuiteState) -> None:
    options = study.options
    say(f"{study.design.title} · {study.dataset.about.title} · {state.status}", "bold")
    say(f"Test MSE, z-scored: mean ± standard deviation over {options.repeats} seeds, at {options.effort} effort.")
    models, rows = cells(study, state)
    print_table(["Case", *models], ([case, *row] for case, row in rows.items()), range(1, len(models) + 1))
    for finding in study.findings(state):
        say(f"The paper: {finding.claim}. This run: {finding.outcome}.", "bold")
        say(f"  {finding.evidence}")
    for sentence in (study.yardstick(state), *state.problems):
        say(sentence)


def print_run(run: Run) -> None:
    state, about = run.state(), run.spec.about
    say(f"{run.title} · run {run.id} · {state.status}", "bold")
    say(run.description)
    if about.credit:
        say(about.credit, "dim")
    headers, *lines = score_grid(state.ordered, run.task)
    print_table(headers, lines, range(1, len(headers) - 1))
    for sentence in noise_floor(run.noise_floor()):
        say(sentence)
    say(run.verdict().text, "bold")
    say(run.hindsight())
    for remark in run.remarks():
        say(remark, "dim")
    if run.spec.example == "module":
        _print_module_table(state)


def _print_module_table(state: State) -> None:
    table = examples.module_table(state)
    headers = ["Model", "MAE, all origins", "MAE, last window", "Module's MAE (other data)", "Time", "Memory"]
    print_table(headers, examples.module_cells(table).values(), range(1, 6))
    for sentence in (*examples.ranking_differences(table), examples.MODULE_CAVEAT):
        say(sentence)
