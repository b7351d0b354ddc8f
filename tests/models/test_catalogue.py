import subprocess
import sys
from pathlib import Path

from tccast.models.catalogue import BUILT_IN, find


def test_no_model_class_loads_a_model_library_or_the_slow_parts_of_scipy():
    script = """
import sys
from tccast.models.catalogue import BUILT_IN
for listing in BUILT_IN:
    listing.configure()
slow = {"torch", "lightgbm", "statsmodels", "prophet", "chronos", "scipy.linalg", "scipy.optimize"}
assert not slow & set(sys.modules), slow & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_a_summary_names_what_a_row_adds_to_its_method():
    assert "seasonal base and a linear start" in find("lightgbm").summary
    assert all("scaled" in listing.summary for listing in BUILT_IN if listing.is_network)
