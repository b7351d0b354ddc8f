"""The plans that were edited in the app. They lie in their run's folder, and go with it."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from tccast.runs.store import workspace
from tccast.runs.store.folder import RunFolder


def load_plan(run_id: str, label: str) -> pd.DataFrame | None:
    with suppress(OSError, ValueError):
        return pd.read_parquet(_plan_path(run_id, label))
    return None


def save_plan(run_id: str, label: str, plan: pd.DataFrame) -> None:
    workspace.check_writable()
    (path := _plan_path(run_id, label)).parent.mkdir(exist_ok=True)
    with workspace.atomic(path) as draft:
        plan.to_parquet(draft)


def _plan_path(run_id: str, label: str) -> Path:
    return RunFolder.find(run_id).path / "plans" / f"{label}.parquet"
