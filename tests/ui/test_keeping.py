"""Nothing that a visitor chose or typed is lost, or changed without a word. Each journey reloads at every step."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import tccast
from tests.builders import dataset_of, seasonal_values, until
from tests.ui.actions import (
    button,
    chart,
    comparison,
    enter,
    go_to,
    keep_only,
    open_tab,
    pick,
    pill,
    reload,
    settled,
    upload,
)


def field(page, label):
    return page.get_by_role("spinbutton", name=label)


def box(page, label):
    return page.get_by_role("combobox", name=label)


@pytest.fixture
def workbook(tmp_path, request):
    """Its content differs from test to test, as they share a workspace."""
    days, values = pd.date_range("2023-01-01", periods=300), seasonal_values(4, 300, seed=len(request.node.name))
    with pd.ExcelWriter(path := tmp_path / f"book{len(request.node.name)}.xlsx") as writer:
        pd.DataFrame({"day": days, "north": values[0], "south": values[1]}).to_excel(
            writer, sheet_name="Old", index=False
        )
        pd.DataFrame({"day": days, "east": values[2], "west": values[3]}).to_excel(
            writer, sheet_name="New", index=False
        )
    return path


def test_a_corrected_workbook_and_what_was_typed_outlast_everything(page, server, workbook, tmp_path):
    upload(page, workbook)
    page.get_by_role("button", name="Remove south").click()
    reload(page)
    pick(page, box(page, "Sheet"), "New")
    expect(
        page.get_by_text("Another sheet has other columns, so these are guessed again: Column to forecast")
    ).to_be_visible()
    reload(page)
    go_to(page, "Models")
    for label, value in (("Horizon", "9"), ("Lookback", "21")):
        enter(page, label, value)
        reload(page)
    keep_only(page, "Linear")
    reload(page)
    go_to(page, "Data")
    page.get_by_role("button", name="Remove west").click()
    reload(page)
    go_to(page, "Models")
    button(page, "Start").click()
    expect(page.get_by_role("status").filter(has_text="Use ")).to_be_visible()
    server.stop()
    server.start()
    page.reload()
    go_to(page, "Data")
    expect(page.get_by_text("Covariates, past only: west")).to_be_visible()

    (tmp_path / "photo.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(200)))
    page.locator("input[type=file]").set_input_files(tmp_path / "photo.csv")
    expect(page.get_by_role("alert")).to_be_visible()
    reload(page)
    pick(page, box(page, "Pick a data set"), re.compile("chain"))
    expect(page.get_by_text("The Models page still has your horizon 9 and lookback 21.")).to_be_visible()
    reload(page)
    pick(page, box(page, "Pick a data set"), workbook.name)
    expect(page.get_by_text("Covariates, past only: west")).to_be_visible()
    page.goto("/Models")  # a bare address
    expect(page.get_by_text(re.compile("2 models, roughly.*1 series · horizon 9 days · lookback 21"))).to_be_visible()


def test_a_setting_outlasts_the_effort_and_a_copy_goes_with_its_model(page):
    page.goto("/Models")
    keep_only(page, "Linear", "Theta")
    page.get_by_text("Model settings").click()
    pick(page, box(page, "Model"), "Linear")
    enter(page, "Penalty", "50")
    pick(page, box(page, "Run twice"), "Theta (2)")
    reload(page)
    pick(page, box(page, "Effort"), "standard")
    reload(page)
    expect(page.get_by_text("Theta (2) runs too · Linear, penalty: 50")).to_be_visible()
    pill(page, "Theta").click()
    expect(page.get_by_text("2 models, roughly")).to_be_visible()
    pill(page, "Linear").click()
    expect(page.get_by_text("No model is chosen")).to_be_visible()
    expect(button(page, "Start")).to_be_disabled()


def test_a_second_tab_shows_the_draft_and_starts_nothing_that_it_has_not_shown(page):
    page.goto("/Models")
    enter(page, "Horizon", "11")
    reload(page)
    other = page.context.new_page()
    other.goto(page.url)
    expect(field(other, "Horizon")).to_have_value("11")
    enter(other, "Horizon", "12")
    expect(other.get_by_text("horizon 12 days")).to_be_visible()
    button(page, "Start").click()
    expect(page.get_by_text("changed in another tab")).to_be_visible()
    expect(field(page, "Horizon")).to_have_value("12")


def test_an_error_stands_beside_its_field_in_the_pages_own_words(page):
    page.goto("/Models")
    enter(page, "Lookback", "0")
    expect(page.locator('[class*="st-key-faulty"]')).to_contain_text("Lookback")
    expect(button(page, "Start")).to_be_disabled()
    enter(page, "Lookback", "")
    page.get_by_text("More options").click()
    enter(page, "Season", "9000")
    reload(page)
    expect(page.locator('[class*="st-key-faulty"]')).to_contain_text("Season")
    assert 0 < page.get_by_role("alert").bounding_box()["y"] - field(page, "Season").bounding_box()["y"] < 100


def test_a_repeat_says_what_changes_and_outlasts_its_run(page):
    run = tccast.compare(dataset_of(seasonal_values(2, 400, seed=5)), "linear", name="Named")
    task = run.results().task
    page.goto(f"/Results?run={run.id}")
    button(page, "Repeat with changes").click()
    expect(page.get_by_text("The test is that of the run that you repeat")).to_be_visible()
    enter(page, "Horizon", "7")
    run.delete()
    reload(page)
    expect(page.get_by_text(re.compile(r"repeat\. Horizon: 7, was 28\. Test period: [^.]*\.$"))).to_be_visible()
    button(page, "Start").click()
    expect(page.get_by_role("status").filter(has_text="Use ")).to_be_visible()
    again = tccast.Run.all()[0].results()
    assert (again.task.lookback, again.task.origin_count, again.spec.options.name) == (
        task.lookback,
        task.origin_count,
        "",
    )


def test_a_link_keeps_the_series_the_origin_and_the_added_models(page):
    run = tccast.compare(dataset_of(seasonal_values(3, 200)), "linear,theta", horizon=7, origins=4)
    page.goto(f"/Results?run={run.id}")
    expect(chart(page, "forecast").locator(".legend .traces")).to_have_count(3)
    comparison(page).get_by_text("Seasonal naive").click()
    expect(chart(page, "forecast").locator(".legend")).to_contain_text("Seasonal naive")
    pick(page, box(page, "Series"), "s2")
    page.get_by_role("slider", name="Origin").press("ArrowLeft")
    caption = f"s2, as forecast from {run.backtests()['cutoff'].unique()[-2]:%Y-%m-%d}"
    expect(page.get_by_text(caption)).to_be_visible()
    open_tab(page, "Where the error is")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_text(caption)).to_be_visible()
    expect(other.get_by_text("Error by origin: s2")).to_be_visible()
    expect(chart(other, "forecast").locator(".legend")).to_contain_text("Seasonal naive")


def test_one_press_of_back_leaves_the_data_page(page, workbook):
    upload(page, workbook)
    page.get_by_role("button", name="Remove south").click()
    expect(page.get_by_text("Covariates, past only: south")).to_be_visible()
    button(page, "Choose models").click()
    expect(page.get_by_text("models, roughly")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Covariates, past only: south")).to_be_visible()
    page.go_back()
    expect(page).to_have_title("Home · tccast")


def test_edited_plans_and_their_forecast_outlast_a_reload_and_reach_the_download(page, tmp_path):
    run = tccast.compare("pharmacy", "linear,lightgbm_covariates", origins=3, horizon=5)
    page.goto(f"/Results?run={run.id}")
    open_tab(page, "Forecast the future")
    page.get_by_text("Compare two plans").click()
    reload(page)
    editor = page.get_by_test_id("stDataFrame").filter(visible=True)
    editor.scroll_into_view_if_needed()
    editor.dblclick(position={"x": editor.bounding_box()["width"] - 40, "y": 52})
    page.locator(".gdg-input").fill("1")
    page.keyboard.press("Enter")
    reload(page)
    page.locator('[class*="st-key-future-start"] button').click()
    difference = page.get_by_text(re.compile(r"B less A: -\d"))
    expect(difference).to_be_visible()
    for model in ("Linear", "LightGBM + covariates"):
        pick(page, box(page, "Model"), model)
        reload(page)
    expect(difference).to_be_visible()
    with page.expect_download() as download:
        button(page, "This table as CSV").filter(visible=True).click()
    assert pd.read_csv(download.value.path())["promotion"][0] == 1


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_no_page_is_wider_than_the_screen_and_a_long_name_covers_no_button(page, width, height):
    run = tccast.compare("pharmacy", "linear", origins=3, name="Weekly_sales_" * 15)
    page.set_viewport_size({"width": width, "height": height})
    for address in ("/", "/Data", "/Models", "/History", "/TCCT_lab", "/Lessons", f"/Results?run={run.id}"):
        page.goto(address)
        expect(page.get_by_role("heading").first).to_be_visible()
        settled(page)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), address
    button(page, "Repeat with changes").click(timeout=5_000)


def test_the_actual_values_follow_a_switch_of_theme(page):
    page.goto("/Models")
    line = chart(page, "split").locator(".js-line").first

    def brightness():
        return np.mean(
            [int(part) for part in re.findall(r"\d+", line.evaluate("line => getComputedStyle(line).stroke"))[:3]]
        )

    assert brightness() < 80
    page.emulate_media(color_scheme="dark")
    until(lambda: brightness() > 180, seconds=30)
