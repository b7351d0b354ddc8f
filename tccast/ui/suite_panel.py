"""Starting and following a study, a lesson, a sweep or a forecast."""

import streamlit as st

from tccast.report.wording import duration, with_time_left
from tccast.runs.suite import Suite, SuiteState
from tccast.ui import text
from tccast.ui.watching import POLL_SECONDS, starter, watch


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
        st.progress(min(state.fraction, 1.0), text.literal(with_time_left(state.stage, state.seconds_left)))
    return _signature(state)
