"""Starting a comparison from one button."""

import streamlit as st

from tccast.runs.run_job import Proposal
from tccast.ui import shell, text


def start(proposal: Proposal) -> None:
    """A download is agreed to first."""
    if downloads := proposal.downloads():
        _confirm(proposal, downloads)
        st.stop()
    shell.go("Results", run=proposal.start().id)


@st.dialog("A download comes first")
def _confirm(proposal: Proposal, downloads: list[str]) -> None:
    text.points([*downloads, "This happens once. Without a connection, the other models still run."])
    if st.button("Download and start", type="primary"):
        with shell.explained():
            shell.go("Results", run=proposal.start().id)
