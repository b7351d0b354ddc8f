"""Each family of models beside its peer, on tasks that its defaults were chosen on and on others."""

import sys
from collections.abc import Callable, Iterator, Sequence

from benchmarks.contest import HEADERS, Contest, Outcome, cells, contest_on, times
from benchmarks.printing import print_table
from benchmarks.tasks import TASKS, MissingData
from tccast.models.boosting import TREE_SHAPE, Boosting
from tccast.models.chronos import Chronos2
from tccast.models.chronos_weights import locate

Rows = Iterator[list[object]]
ALLOWED_ERROR = 1.01  # times the peer's
FEWER_STEPS = (3 / 4, 1 / 2, 1 / 4, 1 / 8)  # of those that the default took


def table(title: str, tasks: Sequence[str], rows: Callable[[Contest], Rows], more: Sequence[str] = ()) -> None:
    def all_rows() -> Rows:
        for name in tasks:
            try:
                with contest_on(TASKS[name]) as contest:
                    yield from ([name, *row] for row in rows(contest))
            except MissingData as reason:
                print(f"Left out: {reason}.", file=sys.stderr)

    print_table(title, ["Task", "Model", *HEADERS, *more], all_rows())


def classical(tasks: Sequence[str] = ("pharmacy", "nn5", "air", "monthly", "m4", "etth2")) -> None:
    def rows(contest: Contest) -> Rows:
        for model in ("sarima", "holt_winters", "theta"):
            yield [model, *cells(contest.ours(model), contest.peer("statsforecast", threaded=True, model=model))]

    table("Beside statsforecast", tasks, rows)


def prophet(tasks: Sequence[str] = ("pharmacy", "air", "nn5")) -> None:
    def rows(contest: Contest) -> Rows:
        yield ["prophet", *cells(contest.ours("prophet"), contest.peer("prophet"))]

    table("Beside a plain loop over Prophet", tasks, rows)


def lightgbm(tasks: Sequence[str] = ("m4", "chain", "monthly", "sparse")) -> None:
    model = Boosting()

    def rows(contest: Contest) -> Rows:
        ours = contest.ours("lightgbm")
        trees = {"num_leaves": model.leaves, "learning_rate": model.learning_rate, **TREE_SHAPE}
        trees |= {"n_estimators": max(1, ours.details["trees"])}
        peer = contest.peer("mlforecast", threaded=True, trees=trees)
        outside = (one.seconds - one.details["boosting_seconds"] for one in (ours, peer))
        yield ["lightgbm", *cells(ours, peer), ours.details["trees"], *times(*outside)]

    table("Beside mlforecast with the same trees", tasks, rows, ("Trees", "Outside the fit", "Peer's", "Speed-up"))


def networks(tasks: Sequence[str] = ("pharmacy", "etth2")) -> None:
    def rows(contest: Contest) -> Rows:
        for model in ("lstm", "temporal_transformer", "tft"):
            ours, peer = contest.ours(model), contest.peer("neuralforecast", model=model)
            yield [model, *cells(ours, peer)]
            if shortest := _shortest_as_accurate(contest, model, ours, peer):
                yield [f"{model}, {shortest[0]} steps", *cells(shortest[1], peer)]

    table("Beside neuralforecast: the default budget, and the shortest that is as accurate as the peer", tasks, rows)


def _shortest_as_accurate(contest: Contest, model: str, ours: Outcome, peer: Outcome) -> tuple[int, Outcome] | None:
    """Every longer budget must be as accurate too, so that a lucky one does not count."""
    shortest = None
    for share in FEWER_STEPS if ours.mase <= ALLOWED_ERROR * peer.mase else ():
        steps = round(share * ours.details["steps"])
        if (outcome := contest.ours(model, steps=steps, growth=1)).mase > ALLOWED_ERROR * peer.mase:
            break
        shortest = steps, outcome
    return shortest


def chronos(tasks: Sequence[str] = ("pharmacy", "nn5", "monthly", "ettm2")) -> None:
    model = Chronos2()
    weights = str(locate(model.weights, lambda share: None))  # so that neither side pays for the download

    def rows(contest: Contest) -> Rows:
        ours = contest.ours("chronos2")
        peer = contest.peer("chronos", weights=weights, context=model.context)
        yield [f"chronos2, {ours.details['precision']}", *cells(ours, peer)]

    table("Beside the stock Chronos-2 pipeline in float32", tasks, rows)


def auto(tasks: Sequence[str] = ("pharmacy", "nn5", "m4", "monthly")) -> None:
    locate(Chronos2().weights, lambda share: None)

    def rows(contest: Contest) -> Rows:
        yield ["auto", *cells(contest.ours("auto"), contest.peer("autogluon"))]

    table("Beside AutoGluon", tasks, rows)
