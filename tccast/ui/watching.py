"""Background work on a page. One small fragment polls; the rest is redrawn only when something lands."""

from collections.abc import Callable

import streamlit as st

from tccast.api.suites import Suite, SuiteState
from tccast.api.wording import duration
from tccast.ui import text

POLL_SECONDS = 0.5
CURVE_SECONDS = 3.0  # redrawing takes the cores that are being timed


def watch(draw: Callable[[], object], seen: object, every: float = POLL_SECONDS) -> None:
    """Call `draw` again and again. Once it returns something other than `seen`, rerun the page."""

    @st.fragment(run_every=every)
    def poll() -> None:
        if draw() != seen:
            st.rerun()

    poll()


def suite_controls(suite: Suite, key: str, label: str) -> SuiteState:
    """A start button with a time estimate, or progress with Cancel, or Resume."""
    state = suite.state()
    if state.active:
        with st.container(horizontal=True, vertical_alignment="center"):
            watch(lambda: _progress(suite), _signature(state), POLL_SECONDS * len(suite.drafts) ** 0.5)
            st.button("Cancel", key=f"{key}.cancel", on_click=suite.job.cancel, icon=":material/stop:")
        return state
    problems = state.problems
    if state.status != "done" or problems:
        with st.container(horizontal=True, vertical_alignment="center"):
            starter("Resume" if state.status else label, suite.start, key=f"{key}.start")
            if state.status is None:
                text.aside(f"Roughly {duration(suite.seconds)} on two cores, in the background.")
            elif state.status != "done":
                text.aside(f"It was {state.status}. Finished results are kept.")
    for problem in problems:
        text.notice(problem, "warning")
    return state


def _signature(state: SuiteState) -> object:
    return state.active, sum(row.done for run in state.states.values() for row in run.rows)


def _progress(suite: Suite) -> object:
    if (state := suite.state()).active:
        st.progress(
            min(state.fraction, 1.0), text.literal(f"{state.stage} · about {duration(state.seconds_left)} left")
        )
    return _signature(state)


def starter(label: str, *starts: Callable[[], object], key: str | None = None) -> None:
    """The button that sets background work going."""
    if st.button(label, key=key, type="primary", icon=":material/play_arrow:"):
        for start in starts:
            start()
        st.rerun()
