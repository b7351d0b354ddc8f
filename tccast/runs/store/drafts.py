"""What a visitor has chosen and typed, but may not have run yet."""

import re
import secrets
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from tccast.results.recipe import Recipe
from tccast.runs.store import workspace


class Draft(BaseModel, frozen=True):
    recipe: Recipe = Recipe(source="pharmacy")  # its source is a built-in name or an upload's id
    repeats: dict[str, str] = {}  # the terms of the run that it was taken from, in words


def new_id() -> str:
    return secrets.token_hex(6)


def is_id(text: str) -> bool:
    """It comes from a URL or a cookie, and must not be able to name any other file."""
    return bool(re.fullmatch(r"[0-9a-f]{12}", text))


def load(draft_id: str) -> Draft:
    """A draft has no file until something is chosen."""
    with suppress(OSError, ValueError):
        return Draft.model_validate_json(_path(draft_id).read_bytes())
    return Draft()


def save(draft_id: str, draft: Draft) -> None:
    workspace.check_writable()
    workspace.write_text(_path(draft_id), draft.model_dump_json(exclude_defaults=True))


def _path(draft_id: str) -> Path:
    return workspace.folder("drafts") / f"{draft_id}.json"
