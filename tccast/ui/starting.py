"""Starting a comparison from one button."""

import os

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.options import RunOptions
from tccast.results.recipe import Recipe
from tccast.runs.run_job import Proposal
from tccast.ui import shell, text
from tccast.workflows.comparing import propose


def find_the_best(recipe: Recipe, dataset: Dataset) -> None:
    """The likely winners, on the task that the draft asks for."""
    start(propose(Recipe(task=recipe.task, options=run_options(recipe)), dataset))


def run_options(recipe: Recipe) -> RunOptions:
    """A scheduler can run code on this server, so visitors to a shared one do not get to name it."""
    if shell.is_private():
        return recipe.options
    return recipe.options.model_copy(update={"cluster": os.environ.get("TCCAST_CLUSTER")})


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
