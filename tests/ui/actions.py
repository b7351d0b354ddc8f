"""What a visitor does and sees."""

import re

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tccast.models.catalogue import BASELINE, BUILT_IN
from tests.builders import until


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}(\s|$)"))


def settled(page):
    expect(page.locator(".brand")).to_be_visible()
    expect(page.locator('[data-test-script-state="notRunning"]')).to_be_visible()


def reload(page):
    """Once the page has taken in the last step."""
    page.wait_for_timeout(300)
    settled(page)
    page.reload()
    expect(page.get_by_role("heading").first).to_be_visible()
    settled(page)


def go_to(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page).to_have_title(f"{name} · tccast")
    settled(page)


def pill(page, title):
    return page.get_by_test_id("stButtonGroup").get_by_role("button", name=title, exact=True)


def upload(page, path):
    page.goto("/")
    page.locator("input[type=file]").set_input_files(path)
    expect(page).to_have_url(re.compile(r"/Data\?draft="))


def enter(page, label, value):
    settled(page)
    field = page.get_by_role("spinbutton", name=label).or_(page.get_by_role("textbox", name=label))
    field.fill(value)
    field.press("Enter")


def keep_only(page, *titles):
    """Switch models on and off, starting from the default choice."""
    expect(page.get_by_text("models, roughly")).to_be_visible()
    settled(page)
    for title in (listing.title for listing in BUILT_IN if listing.name != BASELINE):
        wanted = str(title in titles).lower()
        if pill(page, title).get_attribute("aria-pressed") != wanted:
            pill(page, title).click()
            expect(pill(page, title)).to_have_attribute("aria-pressed", wanted)
    expect(page.get_by_text(f"{len(titles) + 1} models, roughly")).to_be_visible()


def chart(page, key):
    """When a chart's data changes, Streamlit keeps a hidden copy of the old one until the rerun ends."""
    return page.locator(f".st-key-{key}").filter(visible=True)


def comparison(page):
    return page.locator(".st-key-comparison")


def expect_three_panels(page, rows):
    """Filled, side by side, and on the first screen."""
    expect(comparison(page).get_by_role("row", name=re.compile(r"\d+% .* s .*B"))).to_have_count(rows)
    expect(page.get_by_text("Measured here")).to_be_visible()
    settled(page)
    charts = {name: chart(page, name) for name in ("forecast", "memory_curve", "time_curve")}
    for drawn in charts.values():
        expect(drawn.locator(".scatterlayer .trace").nth(2)).to_be_attached()
        expect(drawn).to_be_in_viewport(ratio=0.95)
    forecast, table, curve = (
        one.bounding_box() for one in (charts["forecast"], comparison(page), charts["time_curve"])
    )
    assert forecast["x"] + forecast["width"] <= table["x"] < table["x"] + table["width"] <= curve["x"]


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    expect(page.get_by_role("tab", name=name, exact=True)).to_have_attribute("aria-selected", "true")


def pick(page, box, option):
    """A list closes when the page scrolls or redraws under it, so it may have to be opened again."""

    def picked():
        settled(page)
        box.click()
        try:
            page.get_by_role("option", name=option).click(timeout=5_000)
        except PlaywrightTimeout:
            return False
        return True

    until(picked)
