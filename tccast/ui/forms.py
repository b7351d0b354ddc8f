"""Widgets from pydantic fields, so that one schema drives the form, the command line and the cache key."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel

from tccast.core import remedies
from tccast.core.errors import InputError
from tccast.core.options import value_type
from tccast.evaluation.metrics import METRICS
from tccast.ui import shell, text


def control(
    schema: type[BaseModel],
    name: str,
    value: Any,
    key: str,
    *,
    choices: Sequence[Any] = (),
    hint: str = "automatic",
    save: Callable[[Any], None] | None = None,
) -> Any:
    """One field's widget. The schema checks the bounds, with its own message.

    With `save`, the widget shows `value` and hands each change over. Without, `value` is only where it starts.
    """
    field, state = schema.model_fields[name], st.session_state
    kind, optional = value_type(field.annotation)
    several, is_text = get_origin(kind) is tuple, kind is str and not choices

    def entered() -> Any:
        if several:
            return tuple(state[key])
        return state[key] or None if is_text and optional else state[key]

    def hand_over() -> None:
        state.pop(f"{key}.refused", None)
        try:
            if save:
                save(entered())
        except InputError as error:
            state[f"{key}.refused"] = text.of(error)

    if key not in state:
        state.pop(f"{key}.refused", None)
    # Only where it differs, since setting it would wipe out what is being typed.
    if key not in state or (save and not refusal(key) and entered() != value):
        state[key] = list(value) if several else value or "" if is_text else value
    label, explanation = text.literal(remedies.label(name)), remedies.worded(field.description or "", "screen")
    common: dict[str, Any] = {
        "key": key,
        "help": text.literal(explanation) or None,
        "on_change": shell.action(hand_over),
    }
    common["persist_state"] = None if save else "session"
    if kind is bool and not optional:
        st.toggle(label, **common)
    elif several:
        options = list(dict.fromkeys([*choices, *value]))
        st.multiselect(label, options, placeholder=hint, accept_new_options=not choices, **common)
    elif choices or kind is bool or get_origin(kind) is Literal:
        offered = choices or get_args(kind) or (True, False)
        options = list(dict.fromkeys([None, *offered, value] if optional else [*offered, value]))
        st.selectbox(
            label,
            options,
            format_func=lambda one: hint if one is None else spoken(name, one),
            placeholder=hint,
            **common,
        )
    elif kind is int:
        st.number_input(label, value=None, step=1, placeholder=hint, **common)
    elif kind is float:
        st.number_input(label, value=None, step=0.01, format="%g", placeholder=hint, **common)
    else:
        st.text_input(label, placeholder=hint if optional else None, **common)
    return entered()


def refusal(key: str) -> str | None:
    """Why what stands in a control could not be saved."""
    return st.session_state.get(f"{key}.refused") if key in st.session_state else None


def spoken(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return METRICS[value][0] if name == "metric" and isinstance(value, str) else str(value)
