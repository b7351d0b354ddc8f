"""Fetching weights, against a stand-in hub on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tccast.core.errors import Unsuitable
from tccast.models.pretrained.weights import CONFIG, WEIGHTS
from tests.builders import dataset_of, evaluate, seasonal_values

FILES = {CONFIG: b"{}", WEIGHTS: bytes(25_000_000)}
# The hub's client reads its address and cache folder from the environment, once, when it is imported.
SCRIPT = """
import json, sys
from tccast.core.errors import Unsuitable
from tccast.models.pretrained import weights
weights.PATIENCE_SECONDS = 1
shares = []
try:
    folder = weights.locate(sys.argv[1], shares.append)
    print(json.dumps({"files": sorted(path.name for path in folder.iterdir()), "shares": shares}))
except Unsuitable as reason:
    print(json.dumps({"reason": str(reason)}))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        name = self.path.removeprefix("/maker/model/resolve/main/")
        self.content = FILES.get(name, b"")
        self.send_response(200 if self.content else 404)
        self.send_header("Content-Length", str(len(self.content)))
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{len(self.content):040}"')
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        for start in range(0, len(self.content), 5_000_000):
            self.wfile.write(self.content[start : start + 5_000_000])
            time.sleep(0.06)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def locate(port, home, name="maker/model"):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "127.0.0.1"}
    environment["HF_HUB_ETAG_TIMEOUT"] = "100000"
    return json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, name], env=environment, timeout=30))


def test_a_download_reports_progress_and_is_never_asked_about_again(hub, tmp_path):
    first = locate(hub.server_port, tmp_path)
    assert first["files"] == [CONFIG, WEIGHTS]
    assert first["shares"] == sorted(first["shares"]) and first["shares"][-1] == 1
    assert any(0 < share < 1 for share in first["shares"])
    hub.requests.clear()
    assert locate(hub.server_port, tmp_path) == {"files": [CONFIG, WEIGHTS], "shares": []}
    assert hub.requests == []


def test_an_unknown_name_is_told_apart_from_a_hub_that_is_down(hub, tmp_path):
    assert "no such model" in locate(hub.server_port, tmp_path, "maker/other")["reason"]


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_hub_gives_a_reason_with_the_remedy(listening, tmp_path):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        reason = locate(port.getsockname()[1], tmp_path)["reason"]
    assert "hub cannot be reached" in reason and "folder" in reason


def test_a_folder_with_pickled_weights_is_refused_up_front(tmp_path):
    (tmp_path / CONFIG).write_text("{}")
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(Unsuitable, match=f"has no {WEIGHTS}"):
        evaluate("chronos", dataset_of(seasonal_values()), {"weights": str(tmp_path)}, season=7)


def test_a_folder_with_an_adapter_is_refused_up_front(tmp_path):
    for name in (CONFIG, WEIGHTS, "adapter_config.json"):
        (tmp_path / name).touch()
    with pytest.raises(Unsuitable, match="Merge it"):
        evaluate("chronos2", dataset_of(seasonal_values()), {"weights": str(tmp_path)}, season=7)


def test_a_missing_folder_is_refused_up_front(tmp_path):
    with pytest.raises(Unsuitable, match="neither a folder nor a model name"):
        evaluate("chronos2", dataset_of(seasonal_values()), {"weights": str(tmp_path / "absent")}, season=7)
