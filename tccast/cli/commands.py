"""One function for each command. It returns the exit status, or None for success."""

import subprocess
import sys
from argparse import Namespace
from typing import Any, get_args

from tccast.api.preparing import preparations
from tccast.api.run import Run
from tccast.cli import output
from tccast.cli.arguments import parse_settings
from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.keywords import pick
from tccast.core.options import CurveOptions, Effort, RunOptions, StudyOptions, TaskOptions
from tccast.core.words import counted, split_commas
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.lab.curves import Curves
from tccast.lab.studies import Study
from tccast.models.catalogue import catalogue, find
from tccast.report import exports
from tccast.report.repeating import command_line
from tccast.report.wording import MISSING, describe_dataset, duration, number
from tccast.results.recipe import Recipe
from tccast.runs import deleting
from tccast.runs.run_job import Proposal, RunJob
from tccast.runs.store.outputs import Output
from tccast.runs.store.workspace import PACKAGE
from tccast.runs.suite import Suite
from tccast.teaching.advice import advise as advice_for
from tccast.teaching.examples import EXAMPLES
from tccast.workflows.comparing import propose
from tccast.workflows.forecasting import Future
from tccast.workflows.inspecting import inspection
from tccast.workflows.loading import data_for, is_downloaded
from tccast.workflows.refining import propose_refining
from tccast.workflows.sweep import Sweep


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
    dataset = _load(_recipe(arguments))
    report = inspection(dataset)
    if arguments.json:
        return output.print_json(report)
    output.say(dataset.about.title, "bold")
    output.say(f"{describe_dataset(dataset)} · season {report['season']}")
    if dataset.about.credit:
        output.say(dataset.about.credit, "dim")
    rows = [
        [one["name"], f"{one['observed']:,}", f"{one['sum']:,.2f}"] for one in report["series"][: output.SERIES_SHOWN]
    ]
    if (more := len(report["series"]) - output.SERIES_SHOWN) > 0:
        rows.append([f"and {more:,} more", "", ""])
    output.print_table(["Series", "Observed", "Sum"], rows, (1, 2))
    if report["covariates"]:
        output.print_table(["Covariate", "Role", "Type"], (one.values() for one in report["covariates"]))
    for note in report["notes"]:
        output.tell(f"- {note}")
    return None


def compare(arguments: Namespace) -> int:
    recipe = _recipe(arguments)
    return _start(propose(recipe, _load(recipe)), arguments)


def advise(arguments: Namespace) -> None:
    recipe = _recipe(arguments)
    asked = propose(recipe, _load(recipe))
    task, advice = asked.spec.task, advice_for(asked.dataset, asked.spec.task)
    proposed = asked if arguments.models else propose(recipe.with_models(advice.models), asked.dataset, task=task)
    command = command_line(proposed.spec.recipe)
    if arguments.json:
        plan = {"horizon": task.horizon, "lookback": task.lookback, "estimated_seconds": proposed.seconds}
        return output.print_json({"pays": advice.pays, **advice.model_dump(), **plan, "command": command})
    output.say(advice.answer, "bold")
    rows = ([one.name, one.found, one.lean, one.rule] for one in advice.conditions)
    output.print_table(["Condition", "Here", "Deep learning", "Rule"], rows)
    return output.say(f"Proposed, roughly {duration(proposed.seconds)} on two cores:\n{command}")


def sweep(arguments: Namespace) -> None:
    recipe = _recipe(arguments)
    chosen = Sweep(recipe, _load(recipe), pick(StudyOptions, _with_lists(arguments, "lookbacks")).lookbacks)
    with output.following() as on_standing:
        results = chosen.suite.finish(on_standing).results()
    table, best, problems = chosen.table(results), chosen.best(results), results.standing.problems
    if best is None:
        raise InputError(" ".join(["No model has a result to choose a lookback by.", *problems]))
    if arguments.json:
        return output.print_json({"best": best, "results": exports.records(table), "problems": problems})
    errors = table.pivot(index="lookback", columns="model", values="error")
    rows = ([length, *(number(value, 4) for value in row)] for length, row in errors.iterrows())
    output.print_table(["Lookback", *errors.columns], rows, range(len(errors.columns) + 1))
    for problem in problems:
        output.tell(problem, "dim")
    return output.say(f"Lowest {table['metric'].iloc[0].upper()} on validation origins: --lookback {best}", "bold")


def forecast(arguments: Namespace) -> None:
    results = RunJob.open(arguments.run).results()
    inputs = filter(None, (results.spec.about.source, arguments.future))
    file, asked = (
        Output(arguments.out, exports.TABLE_FORMATS, inputs, arguments.force),
        Future(results, arguments.model),
    )
    if arguments.template:
        table = asked.template()
    else:
        with output.following() as on_standing:
            table = asked.make(arguments.future, arguments.force, on_standing)
        for note in table.attrs["notes"]:
            output.tell(note)
    file.write(exports.table_bytes(table, file.suffix))
    output.say(f"Wrote {len(table):,} rows for {asked.row.entry.name} to {arguments.out}.")


def export(arguments: Namespace) -> None:
    Run.open(arguments.run).export(arguments.out, arguments.scores, arguments.force, arguments.scorecard)
    output.say(f"Wrote {arguments.out}.")


def import_zip(arguments: Namespace) -> None:
    _print(Run.from_zip(arguments.zip).job, arguments)


def delete(arguments: Namespace) -> None:
    deleting.delete(_job(arguments))
    output.say(f"Deleted {arguments.run}.")


def prepare(arguments: Namespace) -> int:
    steps, failures = list(preparations()), 0
    with output.progress_bar() as update:
        for position, (title, step) in enumerate(steps):
            update(position / len(steps), title)
            try:
                step()
            except InputError as error:
                output.tell(f"{title} is not ready. {error}")
                failures += 1
    output.say(f"{len(steps) - failures} of {len(steps)} are ready, and open at once without a network.", "bold")
    return int(failures > 0)


def example(arguments: Namespace) -> int:
    recipe = EXAMPLES[arguments.example].with_options(
        **pick(RunOptions, vars(arguments)).model_dump(exclude_unset=True)
    )
    return _start(propose(recipe, _load(recipe)), arguments)


def runs(arguments: Namespace) -> None:
    records = [run.listing() for run in RunJob.all()] + [suite.listing() for suite in Suite.all()]
    if not arguments.all:
        records = [one for one in records if one["kind"] in ("run", "study", "lesson") or one["status"] != "done"]
    if arguments.json:
        return output.print_json(records)
    if not records:
        return output.say("No runs yet. Try `tccast compare pharmacy`.")
    rows = ([r["run"], r["kind"], r["title"], r["status"], len(r["models"]), r["best"] or MISSING] for r in records)
    return output.print_table(["Run", "Kind", "Title", "Status", "Models", "Best"], rows, (4,))


def show(arguments: Namespace) -> None:
    if not arguments.scorecard:
        _print(_job(arguments), arguments)
    elif arguments.json:
        output.print_json(exports.records(Run.open(arguments.run).scorecard()))
    else:
        output.print_scorecard(RunJob.open(arguments.run).results())


def refine(arguments: Namespace) -> int:
    return _start(propose_refining(RunJob.open(arguments.run).results()), arguments)


def cancel(arguments: Namespace) -> None:
    job = _job(arguments)
    if arguments.model:
        for run in job.runs().values() if isinstance(job, Suite) else [job]:
            run.skip(arguments.model)
    else:
        job.cancel()
    _print(job, arguments)


def resume(arguments: Namespace) -> int:
    return _follow(_job(arguments).start(), arguments)


def profile(arguments: Namespace) -> None:
    with output.following() as on_standing:
        points = Curves(pick(CurveOptions, _with_lists(arguments, "models", "lengths"))).finish(on_standing).points()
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
    chosen = Study(arguments.study, _load(_recipe(arguments)), options)
    suite = chosen.suite
    print(
        f"{counted(len(chosen.cases), 'case')}: roughly {duration(suite.seconds)} on two cores, less what is cached.",
        file=sys.stderr,
    )
    if arguments.detach and not arguments.estimate:
        suite.start()
    elif not arguments.estimate:
        with output.following() as on_standing:
            suite.finish(on_standing)
    results = suite.results()
    if arguments.json:
        output.print_json({"run": suite.id, **chosen.summary(results), "estimated_seconds": suite.seconds})
    elif results.cases:
        output.print_study(chosen, results)


def _with_lists(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The arguments, with the named ones split at their commas."""
    return vars(arguments) | {name: ",".join(given).split(",") for name in names if (given := getattr(arguments, name))}


def _recipe(arguments: Namespace) -> Recipe:
    """A command without models, such as `inspect`, gives only the reading."""
    given = vars(arguments)
    return Recipe(
        source=arguments.data,
        reading=pick(ReadOptions, given),
        task=pick(TaskOptions, given),
        options=pick(RunOptions, given),
        models=tuple(split_commas(given["models"])) if given.get("models") else None,
        settings=parse_settings(given.get("set", [])),
    )


def _load(recipe: Recipe) -> Dataset:
    with output.progress_bar() as update:
        return data_for(recipe, lambda fraction: update(fraction, "Downloading"))


def _job(arguments: Namespace) -> RunJob | Suite:
    return Suite.find(arguments.run) or RunJob.open(arguments.run)


def _start(proposal: Proposal, arguments: Namespace) -> int:
    for sentence in proposal.downloads():
        print(sentence, file=sys.stderr)
    return _follow(proposal.start(), arguments)


def _follow(job: RunJob | Suite, arguments: Namespace) -> int:
    if not arguments.detach:
        with output.following() as on_standing:
            job.wait(on_standing)
    _print(job, arguments)
    return 0 if arguments.detach or job.standing().status == "done" else 1


def _print(job: RunJob | Suite, arguments: Namespace) -> None:
    if isinstance(job, Suite) and arguments.json:
        output.print_json({**job.listing(), "results": exports.records(job.results().table())})
    elif isinstance(job, Suite):
        output.print_suite(job)
    elif arguments.json:
        output.print_json(Run(job).summary())
    else:
        output.print_run(job.results())
