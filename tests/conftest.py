import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from tccast.core.errors import InputError
from tccast.core.remedies import worded

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TCCAST_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture(autouse=True)
def refusals_speak_plainly(monkeypatch):
    """Every refusal that any test brings about is also read as the app would show it."""
    messages, original = [], InputError.__init__

    def recording(self, message, *options):
        messages.append(message)
        original(self, message, *options)

    monkeypatch.setattr(InputError, "__init__", recording)
    yield
    for message in messages:
        if not message.endswith("--help`.") and "MODEL.KEY=VALUE" not in message:  # the shell's own grammar
            unquoted = re.sub(r"(?<!\w)'.*?'(?!\w)|Choose from: .*", "", worded(message, "screen"))
            assert not re.search(r"(?<![\w-])--[a-z]|`\w+=|`tccast", unquoted), message


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    mirror = os.environ.get("TCCAST_DATA_MIRROR", "")
    if not (Path(mirror) / "ETTh1.csv").is_file():
        pytest.skip("set TCCAST_DATA_MIRROR to a folder with the real data sets")
    return Path(mirror).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI has the data, the pretrained models and a browser, so there only a GPU test may skip."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
