"""The data that this visitor has chosen. It is also kept in the URL, so that a refresh does not lose it."""

from contextlib import suppress
from pathlib import Path

import streamlit as st
from pydantic import BaseModel, ValidationError

from tccast.core.dataset import Dataset
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.data.reading import Reading
from tccast.runs.store.datasets import save_upload, upload_path
from tccast.runs.store.folder import RunFolder
from tccast.workflows.loading import fetch, load, read_file


class DataChoice(BaseModel, frozen=True):
    source: str = "pharmacy"  # a built-in name, an upload's content hash, or the id of a run whose data it is
    title: str = ""
    options: ReadOptions = ReadOptions()

    @property
    def is_file(self) -> bool:
        return BUILT_IN[self.source].download is not None if self.source in BUILT_IN else "-" not in self.source


def current() -> DataChoice:
    if "data" not in st.session_state:
        st.session_state["data"] = DataChoice()
        with suppress(ValidationError):
            st.session_state["data"] = DataChoice.model_validate_json(st.query_params.get("data", "{}"))
    choice: DataChoice = st.session_state["data"]
    # Each write adds a step to the browser's history.
    if st.query_params.get("data", "{}") != (written := choice.model_dump_json(exclude_defaults=True)):
        st.query_params["data"] = written
    return choice


def choose(choice: DataChoice) -> None:
    st.session_state["data"] = choice


def receive(key: str) -> None:
    """Choose an upload widget's file. It is saved at once, as the widget forgets it on a page change."""
    if file := st.session_state[key]:
        choose(DataChoice(source=save_upload(file.getvalue()).name, title=file.name))


def dataset_of(choice: DataChoice) -> Dataset:
    if choice.is_file:
        return reading_of(choice).dataset
    return _simulated(choice.source) if choice.source in BUILT_IN else RunFolder.find(choice.source).dataset


def reading_of(choice: DataChoice) -> Reading:
    entry = BUILT_IN.get(choice.source)
    if entry is None:
        path = upload_path(choice.source)
    else:
        bar = st.empty()
        path = fetch(entry, lambda fraction: bar.progress(fraction, f"Downloading {entry.title}"))
        bar.empty()
    return _read(str(path), choice.title or "upload", choice.options.model_dump_json())


@st.cache_resource(show_spinner=False)
def _simulated(name: str) -> Dataset:
    return load(name)


@st.cache_resource(max_entries=4, show_spinner="Reading the file")
def _read(path: str, title: str, options: str) -> Reading:
    return read_file(Path(path), ReadOptions.model_validate_json(options), title)
