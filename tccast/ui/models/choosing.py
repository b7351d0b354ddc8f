"""Which models run, and with which settings."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from tccast.core.dataset import Dataset
from tccast.core.errors import InputError
from tccast.core.remedies import label
from tccast.models.catalogue import BASELINE, catalogue, find, title_of
from tccast.results.recipe import Recipe
from tccast.runs.run_job import Proposal
from tccast.ui import draft, shell, text
from tccast.ui.forms import control, spoken
from tccast.ui.models.options import Fields
from tccast.workflows.comparing import propose

SETTINGS_IN_A_ROW = 4
_MEMBERS = ("linear", "sarima", "lightgbm", "lightgbm_covariates", "chronos", "chronos2")
_FAMILIES = {
    "Baseline": "Seasonal naive is in every run: it is the bar to clear.",
    "Regression": "Learn from lagged values; quick, and hard to beat.",
    "Classical": "One statistical model for each series.",
    "Pretrained": "No training. The weights are downloaded on first use.",
    "Network": "Trained here, on the GPU if there is one.",
    "TCCT": "The paper's encoder-decoder, with its parts switched on or off.",
    "Ensemble": "A weighted mean of Linear, SARIMA, LightGBM and Chronos.",
    "Plug-in": "From other installed packages.",
}


def runnable(recipe: Recipe) -> Recipe:
    """The draft remembers the settings of models that are switched off. The ensemble weighs those that are on."""
    if recipe.models is None:
        return recipe
    names = recipe.models
    recipe, members = recipe.with_models(names), [name for name in _MEMBERS if name in names]
    if "auto" in names and len(members) > 1 and "members" not in recipe.settings.get("auto", {}):
        return recipe.with_settings("auto", members=",".join(members))
    return recipe


def selected(recipe: Recipe, dataset: Dataset, proposal: Proposal | None) -> list[str]:
    """Until the visitor chooses, the likely winners for the data."""
    names = recipe.models
    if names is None:
        with suppress(InputError):  # the fault may be the data's, and is shown elsewhere
            names = (proposal or propose(Recipe(), dataset)).spec.recipe.models
    return [name for name in names or () if name != BASELINE]


def select(names: Sequence[str]) -> None:
    draft.edit(lambda recipe: recipe.model_copy(update={"models": tuple(names)}))


def pills(names: list[str], proposal: Proposal | None) -> None:
    families = {family: [one for one in catalogue().values() if one.family == family] for family in _FAMILIES}
    for family, listings in families.items():
        if offered := [listing.name for listing in listings if listing.name != BASELINE]:
            key, chosen = f"models.{family}", [name for name in offered if name in names]
            if set(st.session_state.get(key, chosen)) != set(chosen):
                st.session_state[key] = chosen
            st.pills(
                f"**{family}** · {_FAMILIES[family]}",
                offered,
                selection_mode="multi",
                default=chosen,
                format_func=lambda name: text.literal(find(name).title),
                help="\n".join(f"- **{text.literal(one.title)}**: {text.literal(one.summary)}" for one in listings),
                key=key,
                on_change=shell.action(partial(_switch, key, offered, names)),
                wrap=True,
            )
    if proposal and not names:
        text.notice(
            "No model is chosen, so there is nothing to set against seasonal naive. Pick one or more.", "warning"
        )
    if draft.current().recipe.models is not None:
        follow = partial(draft.edit, lambda recipe: recipe.model_copy(update={"models": None, "settings": {}}))
        st.button("Back to the likely winners and their usual settings", on_click=shell.action(follow), type="tertiary")


def _switch(key: str, offered: list[str], shown: list[str]) -> None:
    """A model's second copy goes with it."""
    chosen, saved = st.session_state[key], draft.current().recipe.models
    off = set(offered) - set(chosen)
    kept = [
        name
        for name in (shown if saved is None else saved)
        if name.partition("@")[0] not in off or name in _lone(shown)
    ]
    select(list(dict.fromkeys([*kept, *chosen])))


def _lone(names: list[str]) -> list[str]:
    """Copies without their model, as a repeated run may have. "Run twice" switches those off."""
    return [name for name in names if name.partition("@")[0] not in names]


def settings(names: list[str], fields: Fields) -> None:
    adjustable = [name for name in names if find(name.partition("@")[0]).model_class.model_fields]
    own = {name: fields.recipe.settings.get(name, {}) for name in adjustable}
    changed = [f"{title_of(name)} runs too" for name in names if "@" in name]
    changed += [
        f"{title_of(name)}, {label(key).lower()}: {spoken(key, value)}"
        for name in own
        for key, value in own[name].items()
    ]
    faulty = [f"{name}.{key}" for name in own for key in own[name]]
    if (at_fault := fields.at_fault()) and at_fault in faulty:
        st.session_state["settings.model"] = at_fault.rpartition(".")[0]
    if not fields.section("Model settings", "model_settings", faulty, changed):
        return
    with st.container(border=True):
        with st.container(horizontal=True):
            name = st.selectbox("Model", adjustable, format_func=title_of, key="settings.model")
            _second_copies(names, adjustable)
        if name:
            _model_fields(name, own[name], fields)


def _second_copies(names: list[str], adjustable: list[str]) -> None:
    plain, copies = [name for name in names if "@" not in name], [name for name in names if "@" in name]
    st.session_state["twice"] = copies
    st.multiselect(
        "Run twice",
        list(dict.fromkeys([*copies, *(f"{name}@2" for name in adjustable if name in plain)])),
        format_func=title_of,
        placeholder="none",
        help="Adds a second row of a model, to give it other settings.",
        key="twice",
        on_change=shell.action(lambda: select([*plain, *st.session_state["twice"]])),
    )


def _model_fields(name: str, changes: dict[str, Any], fields: Fields) -> None:
    model = find(name.partition("@")[0]).configure(fields.recipe.options.effort)
    usual = dict(model)

    def save(setting: str, value: Any) -> None:
        def change(recipe: Recipe) -> Recipe:
            others = {key: one for key, one in recipe.settings.get(name, {}).items() if key != setting}
            own = others if value in (None, usual[setting]) else {**others, setting: value}
            kept = {key: one for key, one in {**recipe.settings, name: own}.items() if one}
            return recipe.model_copy(update={"settings": kept})

        draft.edit(change)

    def draw(setting: str, key: str) -> None:
        control(type(model), setting, changes.get(setting, usual[setting]), key, save=partial(save, setting))

    for start in range(0, len(usual), SETTINGS_IN_A_ROW):
        fields.row({f"{name}.{one}": partial(draw, one) for one in list(usual)[start : start + SETTINGS_IN_A_ROW]})
