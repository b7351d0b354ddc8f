"""Everything that a class will open, fetched and computed beforehand."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from tccast.core.errors import InputError
from tccast.core.options import CurveOptions, RunOptions
from tccast.core.processes import POLL_SECONDS
from tccast.data.builtin import BUILT_IN
from tccast.lab.curves import Curves
from tccast.runs.suite import Suite
from tccast.teaching.examples import EXAMPLES, attention_suite
from tccast.teaching.lessons import LESSONS, ShuffledSplit
from tccast.workflows.comparing import Comparison
from tccast.workflows.loading import fetch, load


def preparations() -> Iterator[tuple[str, Callable[[], object]]]:
    """(what it is, a function that does it or raises InputError). Later runs find the results in the cache."""
    for entry in BUILT_IN.values():
        if entry.download:
            yield f"Data: {entry.title}", partial(fetch, entry)
    yield "The default comparison", lambda: _finish(Suite({"default": Comparison(load("pharmacy"))}))
    yield "Chronos' weights", lambda: _finish(Suite({"weights": Comparison(load("pharmacy"), ["chronos", "chronos2"])}))
    for example in EXAMPLES.values():
        yield example.title, partial(lambda one: _finish(Suite({"example": one.comparison(RunOptions())})), example)
    for lesson in LESSONS.values():
        yield f"Lesson: {lesson.title}", partial(lambda one: _finish(one.suite()), lesson)
    yield "Lesson: Shuffled split", _shuffled_split
    yield "Attention maps", lambda: _finish(attention_suite(load("pharmacy"), "tcct_3", {}))
    yield "Curves: whole network", lambda: Curves(CurveOptions()).start().wait()
    yield "Curves: attention block", lambda: Curves(CurveOptions(subject="attention")).start().wait()


def _finish(suite: Suite) -> None:
    if problems := suite.start().wait().problems:
        raise InputError(" ".join(problems))


def _shuffled_split() -> None:
    lesson = ShuffledSplit().start()
    while lesson.active:
        time.sleep(POLL_SECONDS)
    if lesson.errors() is None:
        raise InputError(f"It did not finish. See {lesson.job.log}.")
