"""Everything that a class will open, fetched and computed beforehand."""

from collections.abc import Callable, Iterator
from functools import partial

from tccast.core.errors import InputError
from tccast.core.options import CurveOptions
from tccast.data.builtin import BUILT_IN
from tccast.lab.curves import Curves
from tccast.lab.studies import attention_suite
from tccast.results.recipe import Recipe
from tccast.runs.jobs.job import Job
from tccast.runs.suite import Suite
from tccast.teaching.examples import EXAMPLES
from tccast.teaching.lessons import LESSONS
from tccast.teaching.shuffled_split import ShuffledSplit
from tccast.workflows.comparing import propose
from tccast.workflows.loading import fetch, load


def preparations() -> Iterator[tuple[str, Callable[[], object]]]:
    """(what it is, a function that does it or raises InputError). Later runs find the results in the cache."""
    for entry in BUILT_IN.values():
        if entry.download:
            yield f"Data: {entry.title}", partial(fetch, entry)
    recipes = {
        "The default comparison": Recipe(source="pharmacy"),
        "Chronos' weights": Recipe(source="pharmacy", models=("chronos", "chronos2")),
        **{recipe.options.name: recipe for recipe in EXAMPLES.values()},
    }
    jobs: dict[str, Callable[[], Job]] = {
        **{title: partial(_ahead, title, recipe) for title, recipe in recipes.items()},
        **{f"Lesson: {lesson.title}": lesson.suite for lesson in LESSONS.values()},
        "Lesson: Shuffled split": ShuffledSplit,
        "Attention maps": lambda: attention_suite(load("pharmacy"), "tcct_3", {}),
        "Curves: whole network": partial(Curves, CurveOptions()),
        "Curves: attention block": partial(Curves, CurveOptions(subject="attention")),
    }
    for title, make in jobs.items():
        yield title, partial(_finish, make)


def _ahead(title: str, recipe: Recipe) -> Suite:
    return Suite.of("preparation", title, {"prepared": propose(recipe)})


def _finish(make: Callable[[], Job]) -> None:
    if problems := make().finish().standing().problems:
        raise InputError(" ".join(problems))
