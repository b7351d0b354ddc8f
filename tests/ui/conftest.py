import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tccast
from tccast.runs.jobs.runner import Runner
from tests.builders import until

PATIENCE_MS = 120_000


class Server:
    """`streamlit run app.py` in a workspace of its own."""

    def __init__(self, home):
        self.home = home
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = ["-m", "streamlit", "run", "app.py", "--server.port", str(self.port), "--server.headless", "true"]
        self.process = subprocess.Popen(
            [sys.executable, *command],
            cwd=Path(tccast.__file__).parents[1],
            env={**os.environ, "TCCAST_HOME": str(self.home)},
        )
        until(self.addresses)

    def addresses(self):
        connections = psutil.Process(self.process.pid).net_connections()
        return {connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN}

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("served"))
    server.start()
    yield server
    server.stop()
    for lock in server.home.rglob("running.lock"):
        Runner(lock.parent).cancel()


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, server, monkeypatch):
    """A laptop's screen. The test fails if the page ends on a traceback, or has asked another host for anything."""
    monkeypatch.setenv("TCCAST_HOME", str(server.home))
    context = browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_MS)
    page, outside = context.new_page(), []
    context.route(
        lambda url: not url.startswith((server.url, "file:")),
        lambda route: (outside.append(route.request.url), route.abort()),
    )
    yield page
    errors = page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert (errors, outside) == ([], [])
