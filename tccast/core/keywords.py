"""Keyword arguments to validated options."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError

from tccast.core.errors import invalid, unknown

Options = TypeVar("Options", bound=BaseModel)


def pick(kind: type[Options], keywords: Mapping[str, Any]) -> Options:
    """The options of this kind among the keywords. One value may stand where a list is expected."""
    chosen = {}
    for name, field in kind.model_fields.items():
        if (value := keywords.get(name)) is not None:
            single = get_origin(field.annotation) is tuple and isinstance(value, str | int | float)
            chosen[name] = (value,) if single else value
    try:
        return kind(**chosen)
    except ValidationError as error:
        raise invalid(error) from None


def refuse_others(keywords: Mapping[str, Any], *kinds: type[BaseModel]) -> None:
    names = [name for kind in kinds for name in kind.model_fields]
    for name in keywords.keys() - names:
        raise unknown("option", name, names)
