"""One function for each command. It returns the exit status, or None for success."""

import subprocess
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any, get_args

from tccast.api.preparing import preparations
from tccast.api.run import Run
from tccast.cli import output
from tccast.cli.arguments import parse_settings
from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.core.options import CurveOptions, Effort, RunOptions, StudyOptions, TaskOptions
from tccast.core.words import counted
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.lab.curves import Curves
from tccast.lab.studies import Study
from tccast.models.catalogue import catalogue, find
from tccast.report import exports
from tccast.report.repeating import command_line
from tccast.report.wording import MISSING, describe_dataset, duration, number
from tccast.runs.store.outputs import Output
from tccast.runs.store.workspace import PACKAGE
from tccast.teaching.examples import EXAMPLES
from tccast.workflows.comparing import DEFAULT_MODELS, Comparison, model_list
from tccast.workflows.forecasting import Future
from tccast.workflows.inspecting import inspection
from tccast.workflows.loading import is_downloaded, load
from tccast.workflows.sweep import Sweep

SERIES_SHOWN = 20


def app(arguments: Namespace) -> int:
    site = PACKAGE / "site" if (PACKAGE / "site").is_dir() else PACKAGE.parent
    options = []
    if arguments.port:
        options.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        options.append("--server.headless=true")
    if arguments.share:
        output.say(
            "Anyone who can reach this machine can now see, start and delete every run in this workspace.", "bold"
        )
        options += ["--server.address=0.0.0.0", f"--browser.serverAddress={arguments.share}"]
        options += [f"--server.allowedHosts={host}" for host in (arguments.share, "localhost", "127.0.0.1")]
    # Streamlit reads the .streamlit folder beside the script, which otherwise keeps it on loopback.
    return subprocess.call([sys.executable, "-P", "-m", "streamlit", "run", str(site / "app.py"), *options])


def datasets(arguments: Namespace) -> None:
    records = [
        {"name": entry.key, "summary": entry.summary, "credit": entry.credit, "ready": is_downloaded(entry)}
        for entry in BUILT_IN.values()
    ]
    if arguments.json:
        return output.print_json(records)
    rows = ([r["name"], "ready" if r["ready"] else "downloads on use", r["summary"], r["credit"]] for r in records)
    return output.print_table(["Name", "State", "What it is", "Source"], rows)


def models(arguments: Namespace) -> None:
    if arguments.model:
        listing = find(arguments.model)
        efforts = {effort: listing.configure(effort).model_dump(mode="json") for effort in get_args(Effort)}
        records = [
            {"setting": name, **{effort: efforts[effort][name] for effort in efforts}, "meaning": field.description}
            for name, field in listing.model_class.model_fields.items()
        ]
    else:
        records = [{"name": one.name, "family": one.family, "summary": one.summary} for one in catalogue().values()]
    if arguments.json:
        output.print_json(records)
    elif records:
        output.print_table([key.capitalize() for key in records[0]], (record.values() for record in records))
    else:
        output.say(f"{arguments.model} has no settings.")


def inspect(arguments: Namespace) -> None:
    dataset = _load(arguments)
    report = inspection(dataset)
    if arguments.json:
        return output.print_json(report)
    output.say(dataset.about.title, "bold")
    output.say(f"{describe_dataset(dataset)} · season {report['season']}")
    if dataset.about.credit:
        output.say(dataset.about.credit, "dim")
    rows = [[one["name"], f"{one['observed']:,}", f"{one['sum']:,.2f}"] for one in report["series"][:SERIES_SHOWN]]
    if (more := len(report["series"]) - SERIES_SHOWN) > 0:
        rows.append([f"and {more:,} more", "", ""])
    output.print_table(["Series", "Observed", "Sum"], rows, (1, 2))
    if report["covariates"]:
        output.print_table(["Covariate", "Role", "Type"], (one.values() for one in report["covariates"]))
    for note in report["notes"]:
        output.say(f"- {note}")
    return None


def compare(arguments: Namespace) -> int:
    return _follow(_comparison(arguments).start(), arguments)


def advise(arguments: Namespace) -> None:
    comparison = _comparison(arguments)
    advice = comparison.draft().spec.advice
    draft = (comparison if arguments.models else replace(comparison, models=advice.models)).draft()
    task, command = draft.spec.task, command_line(draft.spec)
    if arguments.json:
        plan = {"horizon": task.horizon, "lookback": task.lookback, "estimated_seconds": draft.seconds}
        return output.print_json({"pays": advice.pays, **advice.model_dump(), **plan, "command": command})
    output.say(advice.answer, "bold")
    rows = ([one.name, one.found, one.lean, one.rule] for one in advice.conditions)
    output.print_table(["Condition", "Here", "Deep learning", "Rule"], rows)
    return output.say(f"Proposed, roughly {duration(draft.seconds)} on two cores:\n{command}")


def sweep(arguments: Namespace) -> None:
    comparison = _comparison(arguments)
    chosen = Sweep(
        comparison, pick(StudyOptions, {"lookbacks": _with_lists(arguments, "lookbacks")["lookbacks"]}).lookbacks
    )
    state = output.follow_suite(chosen.suite.start())
    table, best = chosen.table(state), chosen.best(state)
    if best is None:
        raise InputError(" ".join(["No model has a result to choose a lookback by.", *state.problems]))
    if arguments.json:
        return output.print_json({"best": best, "results": table.to_dict("records"), "problems": state.problems})
    errors = table.pivot(index="lookback", columns="model", values="error")
    rows = ([length, *(number(value, 4) for value in row)] for length, row in errors.iterrows())
    output.print_table(["Lookback", *errors.columns], rows, range(len(errors.columns) + 1))
    for problem in state.problems:
        output.say(problem, "dim")
    return output.say(f"Lowest {table['metric'].iloc[0].upper()} on validation origins: --lookback {best}", "bold")


def forecast(arguments: Namespace) -> None:
    run = Run.open(arguments.run)
    inputs = filter(None, (run.spec.about.source, arguments.future))
    file, asked = Output(arguments.out, exports.TABLE_FORMATS, inputs, arguments.force), Future(run, arguments.model)
    if arguments.template:
        table = asked.template()
    else:
        suite = asked.suite({"forecast": arguments.future}, arguments.force).start()
        output.follow_suite(suite)
        table = asked.table(suite.runs()["forecast"])
        for note in table.attrs["notes"]:
            output.say(note)
    file.write(exports.table_bytes(table, file.suffix))
    output.say(f"Wrote {len(table):,} rows for {asked.row.entry.name} to {arguments.out}.")


def export(arguments: Namespace) -> None:
    Run.open(arguments.run).export(arguments.out, arguments.scores, arguments.force)
    output.say(f"Wrote {arguments.out}.")


def import_zip(arguments: Namespace) -> None:
    _print(Run.from_zip(arguments.zip), arguments)


def delete(arguments: Namespace) -> None:
    Run.open(arguments.run).delete()
    output.say(f"Deleted run {arguments.run}.")


def prepare(arguments: Namespace) -> int:
    steps, failures = list(preparations()), 0
    with output.progress_bar() as update:
        for position, (title, step) in enumerate(steps):
            update(position / len(steps), title)
            try:
                step()
            except InputError as error:
                output.say(f"{title} is not ready. {error}")
                failures += 1
    output.say(f"{len(steps) - failures} of {len(steps)} are ready, and open at once without a network.", "bold")
    return int(failures > 0)


def example(arguments: Namespace) -> int:
    options = pick(RunOptions, vars(arguments))
    with output.progress_bar() as update:
        comparison = EXAMPLES[arguments.example].comparison(options, lambda fraction: update(fraction, "Downloading"))
    return _follow(comparison.start(), arguments)


def runs(arguments: Namespace) -> None:
    records = [run.listing() for run in (*Run.in_suites_at_work(), *Run.all())]
    if arguments.json:
        return output.print_json(records)
    if not records:
        return output.say("No runs yet. Try `tccast compare pharmacy`.")
    rows = ([r["run"], r["title"], r["status"], len(r["models"]), r["best"] or MISSING] for r in records)
    return output.print_table(["Run", "Title", "Status", "Models", "Best"], rows, (3,))


def show(arguments: Namespace) -> None:
    _print(Run.open(arguments.run), arguments)


def cancel(arguments: Namespace) -> None:
    run = Run.open(arguments.run)
    if arguments.model:
        run.skip(arguments.model)
    else:
        run.cancel()
    _print(run, arguments)


def resume(arguments: Namespace) -> int:
    return _follow(Run.open(arguments.run).resume(), arguments)


def profile(arguments: Namespace) -> None:
    curves = Curves(pick(CurveOptions, _with_lists(arguments, "models", "lengths"))).start()
    with output.progress_bar() as update:
        points = curves.wait(lambda fraction: update(fraction, "Measuring")).points()
    if arguments.json:
        return output.print_json({"device": points[0].device, "points": [point.model_dump() for point in points]})
    first = points[0]
    output.say(
        f"{first.subject} · {first.device} · {first.precision} · width {first.width} · batch {first.batch}", "bold"
    )
    rows = [
        [
            point.model,
            point.length,
            f"{number(point.step_ms)} ±{number(point.step_spread_ms, 1)}" if point.step_ms else "out of memory",
            *map(number, (point.inference_ms, point.peak_mb, point.gflop)),
            f"{point.parameters:,}",
            point.kernel,
        ]
        for point in points
    ]
    headers = ["Model", "Length", "Step ms", "Inference ms", "Peak MB", "GFLOP", "Parameters", "Kernel"]
    return output.print_table(headers, rows, range(1, 7))


def study(arguments: Namespace) -> None:
    options = pick(StudyOptions, _with_lists(arguments, "horizons", "lookbacks"))
    chosen = Study(arguments.study, _load(arguments), options)
    suite = chosen.suite
    print(
        f"{counted(len(chosen.cases), 'case')}: roughly {duration(suite.seconds)} on two cores, less what is cached.",
        file=sys.stderr,
    )
    if not arguments.estimate:
        suite.start()
    state = suite.state() if arguments.estimate or arguments.detach else output.follow_suite(suite)
    if arguments.json:
        output.print_json({**chosen.summary(state), "estimated_seconds": suite.seconds})
    elif state.status:
        output.print_study(chosen, state)


def _with_lists(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The arguments, with the named ones split at their commas."""
    return vars(arguments) | {name: ",".join(given).split(",") for name in names if (given := getattr(arguments, name))}


def _comparison(arguments: Namespace) -> Comparison:
    options = pick(TaskOptions, vars(arguments)), pick(RunOptions, vars(arguments))
    settings = parse_settings(arguments.set)
    return Comparison(_load(arguments), model_list(arguments.models or DEFAULT_MODELS), *options, settings)


def _load(arguments: Namespace) -> Dataset:
    with output.progress_bar() as update:
        options = {name: getattr(arguments, name) for name in ReadOptions.model_fields}
        return load(arguments.data, on_progress=lambda fraction: update(fraction, "Downloading"), **options)


def _follow(run: Run, arguments: Namespace) -> int:
    _print(run if arguments.detach else output.follow(run), arguments)
    return 0 if arguments.detach or run.status == "done" else 1


def _print(run: Run, arguments: Namespace) -> None:
    if arguments.json:
        output.print_json(run.summary())
    else:
        output.print_run(run)
