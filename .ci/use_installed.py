"""Uses the tccast that is installed beside this interpreter, in a browser."""

import shutil
import socket
import sys
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

import tccast
from tccast.runs.jobs.runner import Runner
from tccast.runs.store.workspace import home
from tccast.ui.shell import PAGES

assert Path(tccast.__file__).is_relative_to(sys.prefix), f"{tccast.__file__} is not the installed copy"
with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]
app = psutil.Popen([Path(sys.executable).with_name("tccast"), "app", "--port", str(port), "--no-browser"])
try:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        expect.set_options(timeout=120_000)
        for _ in range(600):
            if listening := [c.laddr.ip for child in app.children() for c in child.net_connections() if not c.raddr]:
                break
            page.wait_for_timeout(100)
        assert listening == ["127.0.0.1"], listening
        page.goto(f"http://127.0.0.1:{port}")
        for name in (*PAGES, "Models"):
            page.get_by_role("link", name=name, exact=True).first.click()
            expect(page).to_have_title(f"{name} · tccast")
            expect(page.locator('[data-test-script-state="notRunning"]')).to_be_visible()
            expect(page.get_by_test_id("stException")).to_have_count(0)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("status").filter(has_text="below seasonal naive")).to_be_visible()
    (run,) = tccast.Run.all()
    assert set(run.table()["status"]) == {"done"}, run.results().remarks()
    print("The installed app served every page and finished a comparison.")
finally:
    for process in (*app.children(), app):
        process.kill()
    for lock in home().rglob("running.lock"):
        Runner(lock.parent).cancel()
