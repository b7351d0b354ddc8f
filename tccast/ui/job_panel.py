"""Starting and following a study, a lesson, a sweep or a forecast."""

import streamlit as st

from tccast.core.remedies import worded
from tccast.core.status import Standing
from tccast.report.wording import duration, progress_words
from tccast.runs.jobs.job import Job
from tccast.runs.suite import Suite, SuiteResults
from tccast.ui import text
from tccast.ui.watching import POLL_SECONDS, starter, watch


def suite_controls(suite: Suite, key: str, label: str) -> SuiteResults:
    results = suite.results()
    estimate = f"Roughly {duration(suite.seconds)} on two cores, in the background."
    job_controls(suite, results.standing, key, label, estimate, POLL_SECONDS * len(suite.proposals) ** 0.5)
    return results


def job_controls(
    job: Job, seen: Standing, key: str, label: str, estimate: str = "", every: float = POLL_SECONDS
) -> None:
    """Start with a time estimate, or progress with Cancel, or Resume. The page reruns when `seen` is past."""
    if seen.active:
        with st.container(horizontal=True, vertical_alignment="center"):
            watch(lambda: _progress(job), (seen.active, seen.landed), every)
            st.button("Cancel", key=f"{key}.cancel", on_click=job.cancel, icon=":material/stop:")
        return
    if seen.status != "done" or seen.problems:
        with st.container(horizontal=True, vertical_alignment="center"):
            starter("Resume" if seen.status else label, job.start, key=f"{key}.start")
            if seen.status != "done":
                text.aside(f"It was {seen.status}. Finished results are kept." if seen.status else estimate)
    for problem in seen.problems:
        text.notice(worded(problem, "screen"), "warning")


def _progress(job: Job) -> object:
    if (standing := job.standing()).active:
        st.progress(min(standing.fraction, 1.0), text.literal(progress_words(standing)))
    return standing.active, standing.landed
