"""The visitor's draft, and the data that it names. Every change is saved at once, so no page has anything to lose."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.remedies import label
from tccast.core.words import listed
from tccast.data.builtin import BUILT_IN
from tccast.data.options import ReadOptions
from tccast.data.reading import Reading
from tccast.results.recipe import Recipe
from tccast.runs.store import drafts
from tccast.runs.store.datasets import read_dataset
from tccast.runs.store.drafts import Draft
from tccast.runs.store.uploads import Upload
from tccast.ui import address, shell
from tccast.workflows.loading import data_for, fetch, read_file


def current() -> Draft:
    key, draft = f"seen.{address.draft_id()}", drafts.load(address.draft_id())
    if st.session_state.setdefault(key, draft) != draft:
        st.session_state[key], st.session_state["changed elsewhere"] = draft, True
        shell.say("Your choices were changed in another tab. This page now shows them.")
    return draft


def is_as_seen() -> bool:
    """False once after another tab's change, so that a click does not start what the visitor has not seen."""
    return not st.session_state.pop("changed elsewhere", False)


def save(draft: Draft) -> None:
    drafts.save(address.draft_id(), draft)
    st.session_state[f"seen.{address.draft_id()}"] = drafts.load(address.draft_id())


def edit(change: Callable[[Recipe], Recipe]) -> None:
    draft = current()
    save(draft.model_copy(update={"recipe": change(draft.recipe)}))


def begin(draft: Draft) -> None:
    """Under a new name, so that Back leads to the earlier one."""
    st.session_state["address.draft"] = st.query_params["draft"] = drafts.new_id()
    save(draft)


def switch(source: str) -> None:
    """Other data, with its own corrections. What was typed on the Models page stays, and that is said."""
    recipe = current().recipe
    if source == recipe.source:
        return
    if recipe.source in BUILT_IN and recipe.reading != ReadOptions():
        shell.say(f"Your corrections to {title(recipe.source)} were undone.")
    if recipe.task.score:
        shell.say(
            f"All series of {title(source)} will be scored, since those that you chose belong to the earlier data."
        )
    reading = ReadOptions() if source in BUILT_IN else Upload.find(source).reading
    recipe = recipe.with_task(score=()).model_copy(update={"source": source, "reading": reading})
    if typed := [
        f"{label(name).lower()} {value}" for name, value in recipe.task.model_dump(exclude_defaults=True).items()
    ]:
        shell.say(f"The Models page still has your {listed(typed, 8)}.")
    save(Draft(recipe=recipe))


def correct(reading: ReadOptions) -> None:
    edit(lambda recipe: recipe.model_copy(update={"reading": reading}))
    if (source := current().recipe.source) not in BUILT_IN:
        Upload.find(source).changed(reading=reading)


def receive(key: str) -> None:
    """Choose an upload widget's file. It is saved at once, as the widget forgets it on a page change."""
    if file := st.session_state[key]:
        switch(Upload.of_file(file.getvalue(), file.name).id)


def title(source: str) -> str:
    with suppress(InputError):
        return BUILT_IN[source].title if source in BUILT_IN else Upload.find(source).title
    return "A deleted data set"


def dataset_of(recipe: Recipe) -> Dataset:
    reading = reading_of(recipe)
    return reading.dataset if reading else _without_file(recipe.source, recipe.reading.model_dump_json())


def reading_of(recipe: Recipe) -> Reading | None:
    """None for data that has no file: a simulation, or a copy of a run's."""
    if (entry := BUILT_IN.get(recipe.source)) is None:
        upload = Upload.find(recipe.source)
        return None if upload.about else _read(str(upload.path), upload.title, recipe.reading.model_dump_json())
    if entry.download is None:
        return None
    bar = st.empty()
    path = fetch(entry, lambda fraction: bar.progress(fraction, f"Downloading {entry.title}"))
    bar.empty()
    return _read(str(path), entry.title, recipe.reading.model_dump_json())


@st.cache_resource(max_entries=4, show_spinner="Loading the data")
def _without_file(source: str, reading: str) -> Dataset:
    if source in BUILT_IN:
        return data_for(Recipe(source=source, reading=ReadOptions.model_validate_json(reading)))
    upload = Upload.find(source)
    assert upload.about
    return replace(read_dataset(upload.path), about=upload.about)


@st.cache_resource(max_entries=4, show_spinner="Reading the file")
def _read(path: str, title: str, reading: str) -> Reading:
    return read_file(Path(path), ReadOptions.model_validate_json(reading), title)
