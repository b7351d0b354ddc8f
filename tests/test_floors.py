"""An older library can give other numbers without a warning, so only tested versions may be allowed."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PINS = [line.split("==") for line in (ROOT / "constraints.txt").read_text("utf-8").splitlines() if "==" in line]
# The whole suite runs on the pins. `make gpu` ran on an older torch: see docs/performance.md.
TESTED = {*((canonicalize_name(name), version) for name, version in PINS), ("torch", "2.11.0")}


@pytest.mark.parametrize("line", PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"])
def test_a_dependencys_floor_is_a_version_that_the_tests_ran_on(line):
    requirement = Requirement(line)
    (floor,) = (rule.version for rule in requirement.specifier if rule.operator == ">=")
    assert (canonicalize_name(requirement.name), floor) in TESTED
