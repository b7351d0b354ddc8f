"""What a visitor waits for, in Chromium."""

import shutil
import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Locator, Page, sync_playwright

import tccast
from benchmarks.tasks import empty_workspace
from tests.ui.actions import button, comparison
from tests.ui.conftest import Server

REPEATS = 5
# Timed inside the page, so that the test driver's own polling is left out.
_UNTIL_SHOWN = """([element, words]) => new Promise(resolve => {
    const started = performance.now();
    const shown = () => document.body.innerText.includes(words);
    const late = () => performance.now() - started > 5000;
    const check = () => shown() || late() ? resolve(performance.now() - started) : setTimeout(check, 5);
    for (const type of ["pointerdown", "pointerup"])
        element.dispatchEvent(new PointerEvent(type, {bubbles: true, pointerType: "mouse", width: 2, height: 2}));
    element.click();
    check();
})"""


def until_shown(page: Page, element: Locator, words: str) -> float:
    page.wait_for_timeout(600)
    return page.evaluate(_UNTIL_SHOWN, [element.first.element_handle(), words])


def report(what: str, milliseconds: Callable[[], tuple[float, float]]) -> None:
    there, back = zip(*(milliseconds() for _ in range(REPEATS)), strict=True)
    print(f"{what}: median {statistics.median(there):.0f} and {statistics.median(back):.0f} ms", flush=True)


def default_run(page: Page) -> None:
    page.goto("/Models")
    button(page, "Start").wait_for()
    started = time.perf_counter()
    button(page, "Start").click()
    comparison(page).get_by_text("%").nth(1).wait_for()
    print(f"Start to the first row: {time.perf_counter() - started:.1f} s")
    page.get_by_role("status").filter(has_text="seasonal naive").wait_for()
    print(f"Start to all rows: {time.perf_counter() - started:.1f} s")
    page.get_by_text("Measured here").wait_for()
    print(f"Start to the last point of the curves: {time.perf_counter() - started:.1f} s")


def while_training(page: Page) -> None:
    run = tccast.compare("pharmacy", "linear,lightgbm,tcct_3", effort="standard", repeats=50, detach=True)
    page.goto(f"/Results?run={run.id}")
    page.get_by_text("Fitting TCCT III").wait_for()

    def pair(role: str, first: tuple[str, str], second: tuple[str, str]) -> Callable[[], tuple[float, float]]:
        def go(name: str, words: str) -> float:
            return until_shown(page, page.get_by_role(role, name=name, exact=True), words)

        return lambda: (go(*first), go(*second))

    report("Results: two tabs", pair("tab", ("Settings", "As it ran"), ("Scores and notes", "Quantile loss")))
    report("Results: charts' tabs", pair("tab", ("Where the error is", "Error by origin"), ("Cost", "against memory")))
    report("Pages: History, Results", pair("link", ("History", "on disk"), ("Results", "In band")))
    report("Pages: Data, Models", pair("link", ("Data", "The first rows"), ("Models", "models, roughly")))
    theta = page.get_by_test_id("stButtonGroup").get_by_text("Theta")
    report("Models: off, on", lambda: (until_shown(page, theta, "7 models,"), until_shown(page, theta, "8 models,")))


def main() -> None:
    with empty_workspace() as home, sync_playwright() as playwright:
        server = Server(home)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 768})
        tab.set_default_timeout(120_000)
        began = time.perf_counter()
        server.start()
        try:
            print(f"Cold start to listening: {time.perf_counter() - began:.2f} s")
            tab.goto("/")
            tab.wait_for_function("document.body.innerText.includes('Run this example')", polling=10)
            print(f"Cold start to the first page: {time.perf_counter() - began:.2f} s")
            tab.get_by_text("Networks train on").wait_for()
            default_run(tab)
            while_training(tab)
        finally:
            server.stop()
