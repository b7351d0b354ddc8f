"""Starting a comparison from one button."""

import streamlit as st

from tccast.runs.run_job import Draft
from tccast.ui import shell, text


def start(drafted: Draft) -> None:
    """A download is agreed to first."""
    if downloads := drafted.downloads():
        _confirm(drafted, downloads)
        st.stop()
    shell.go("Results", run=drafted.start().id)


@st.dialog("A download comes first")
def _confirm(drafted: Draft, downloads: list[str]) -> None:
    text.points([*downloads, "This happens once. Without a connection, the other models still run."])
    if st.button("Download and start", type="primary"):
        with shell.explained():
            shell.go("Results", run=drafted.start().id)
