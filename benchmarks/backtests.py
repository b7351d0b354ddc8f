"""Each family of models beside its peer, on tasks that its defaults were chosen on and on others."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks.contest import HEADERS, Contest, Outcome, cells, contest_on, duel, times
from benchmarks.printing import print_table
from benchmarks.tasks import TASKS, MissingData
from tccast.models.boosting.model import TREE_SHAPE, Boosting
from tccast.models.pretrained.chronos import Chronos2
from tccast.models.pretrained.weights import locate

Rows = Iterator[list[object]]
ALLOWED_ERROR = 1.01  # times the peer's
FEWER_STEPS = (3 / 4, 1 / 2, 1 / 4, 1 / 8)  # of those that the default took
PEER_STEPS = 200


def table(title: str, tasks: Sequence[str], rows: Callable[[Contest], Rows], more: Sequence[str] = ()) -> None:
    def all_rows() -> Rows:
        for name in tasks:
            try:
                with contest_on(TASKS[name]) as contest:
                    yield from ([name, *row] for row in rows(contest))
            except MissingData as reason:
                print(f"Left out {name}: {reason}", file=sys.stderr)

    print_table(title, ["Task", "Model", *HEADERS, *more], all_rows())


def classical(tasks: Sequence[str] = ("pharmacy", "nn5", "air", "monthly", "m4", "etth2")) -> None:
    def rows(contest: Contest) -> Rows:
        for model in ("sarima", "holt_winters", "theta"):
            peer = partial(contest.peer, "statsforecast", model=model)
            # Starting its workers can cost more than they save.
            yield [model, *cells(*duel(partial(contest.ours, model), peer, partial(peer, cores=1)))]

    table("Beside statsforecast", tasks, rows)


def prophet(tasks: Sequence[str] = ("pharmacy", "air", "nn5")) -> None:
    def rows(contest: Contest) -> Rows:
        yield ["prophet", *cells(*duel(partial(contest.ours, "prophet"), partial(contest.peer, "prophet")))]

    table("Beside a plain loop over Prophet", tasks, rows)


def lightgbm(tasks: Sequence[str] = ("m4", "chain", "monthly", "sparse")) -> None:
    model = Boosting()

    def rows(contest: Contest) -> Rows:
        trees = {"num_leaves": model.leaves, "learning_rate": model.learning_rate, **TREE_SHAPE}
        trees |= {"n_estimators": max(1, contest.ours("lightgbm").details["trees"])}
        theirs = partial(contest.peer, "mlforecast", trees=trees)
        ours, peer = duel(partial(contest.ours, "lightgbm"), theirs, partial(theirs, cores=1))
        outside = (one.seconds - one.details["boosting_seconds"] for one in (ours, peer))
        yield ["lightgbm", *cells(ours, peer), ours.details["trees"], *times(*outside)]

    table("Beside mlforecast with the same trees", tasks, rows, ("Trees", "Outside the fit", "Peer's", "Speed-up"))


def networks(tasks: Sequence[str] = ("pharmacy", "etth2")) -> None:
    def rows(contest: Contest) -> Rows:
        for model in ("lstm", "temporal_transformer", "tft"):
            theirs = partial(contest.peer, "neuralforecast", model=model)
            ours, peer = contest.ours(model), theirs(steps=PEER_STEPS)
            yield [f"{model}, {ours.details['precision']}", *cells(ours, peer)]
            if ours.mase <= (goal := ALLOWED_ERROR * peer.mase):
                ours = _shortest(partial(contest.ours, model, growth=1), ours, goal)
                peer = _shortest(theirs, peer, goal)
                yield [f"{model}, {ours.details['steps']} / {peer.details['steps']} steps", *cells(ours, peer)]

    table("Beside neuralforecast: whole budgets, and each side's shortest that reaches the peer's error", tasks, rows)


def _shortest(train: Callable[..., Outcome], whole: Outcome, goal: float) -> Outcome:
    """Every longer budget must reach the goal too, so that a lucky one does not count."""
    shortest = whole
    for share in FEWER_STEPS:
        if (outcome := train(steps=round(share * whole.details["steps"]))).mase > goal:
            break
        shortest = outcome
    return shortest


def _pretrained() -> dict[str, object]:
    """The weights in a folder, so that neither side asks the hub, and as many steps to read as ours has."""
    model = Chronos2()
    return {"weights": str(locate(model.weights, lambda share: None)), "context": model.context}


def chronos(tasks: Sequence[str] = ("pharmacy", "nn5", "monthly", "ettm2")) -> None:
    pretrained = _pretrained()

    def rows(contest: Contest) -> Rows:
        ours, peer = duel(partial(contest.ours, "chronos2"), partial(contest.peer, "chronos", **pretrained))
        yield [f"chronos2, {ours.details['precision']}", *cells(ours, peer)]

    table("Beside the stock Chronos-2 pipeline in float32", tasks, rows)


def auto(tasks: Sequence[str] = ("pharmacy", "nn5", "m4", "monthly")) -> None:
    pretrained = _pretrained()

    def rows(contest: Contest) -> Rows:
        yield ["auto", *cells(*duel(partial(contest.ours, "auto"), partial(contest.peer, "autogluon", **pretrained)))]

    table("Beside AutoGluon", tasks, rows)
