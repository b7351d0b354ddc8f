"""Widgets from pydantic fields, so that one schema drives the form, the command line and the cache key."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel

from tccast.core import remedies
from tccast.core.options import value_type
from tccast.ui.text import literal


def control(
    schema: type[BaseModel], name: str, default: Any, key: str, *, choices: Sequence[Any] = (), hint: str = "automatic"
) -> Any:
    """One field's widget. Its value outlasts a page change. The schema checks the bounds, with its own message."""
    field = schema.model_fields[name]
    kind, optional = value_type(field.annotation)
    label = remedies.label(name)
    common: dict[str, Any] = {"key": key, "help": literal(field.description or "") or None, "persist_state": "session"}
    if kind is bool and not optional:
        return st.toggle(label, default, **common)
    if get_origin(kind) is tuple:
        options = list(dict.fromkeys([*choices, *default]))
        return tuple(
            st.multiselect(label, options, default, placeholder=hint, accept_new_options=not choices, **common)
        )
    if choices or kind is bool or get_origin(kind) is Literal:
        offered = choices or get_args(kind) or (True, False)
        options = list(dict.fromkeys([None, *offered, default] if optional else [*offered, default]))
        words = {"None": hint, "True": "yes", "False": "no"}
        return st.selectbox(label, options, options.index(default), lambda v: words.get(str(v), str(v)), **common)
    if kind is int:
        return st.number_input(label, value=default, step=1, placeholder=hint, **common)
    if kind is float:
        value = None if default is None else float(default)
        return st.number_input(label, value=value, format="%g", placeholder=hint, **common)
    typed = st.text_input(
        label, "" if default is None else str(default), placeholder=hint if optional else None, **common
    )
    return (typed or None) if optional else typed
