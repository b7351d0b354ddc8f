"""Computes the lesson on shuffled splits, outside the run store."""

import json
from pathlib import Path

from tccast.data import pharmacy
from tccast.runs.store import workspace
from tccast.teaching.shuffled_split import shuffled_against_chronological


def work(path: Path) -> None:
    workspace.write_text(path, json.dumps(shuffled_against_chronological(pharmacy.first_store())))
