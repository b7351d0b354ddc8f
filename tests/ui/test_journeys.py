"""The analyst's and the teacher's other journeys."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import tccast
from tests.builders import seasonal_values
from tests.ui.actions import button, chart, comparison, enter, keep_only, open_tab, pick, reload, settled, upload

HOSTILE = "<img src=x onerror=alert(1)> **bold** [link](x)"


@pytest.fixture
def run(page):
    return tccast.compare("pharmacy", "linear,lightgbm_covariates", name="First try")


def test_an_ambiguous_file_asks_one_question_and_a_guess_can_be_corrected(page, tmp_path):
    rows = [f"2024-{month:02}-01;{month}.250;{month % 3}" for month in range(1, 13)]
    (tmp_path / "export.csv").write_text("\n".join(["month;revenue;returns", *rows, "2024-12-01;5.250;1"]))
    upload(page, tmp_path / "export.csv")
    for answer in ("Decimal mark: comma", "Rows on the same step: sum"):
        button(page, answer).click()
        reload(page)
    expect(page.get_by_text("2 series · monthly · 12 steps")).to_be_visible()
    page.get_by_role("button", name="Remove returns").click()
    expect(page.get_by_text("Covariates, past only: returns")).to_be_visible()


def test_names_stay_text_from_the_upload_to_the_report(page, tmp_path):
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), HOSTILE: seasonal_values(1, 200)[0]})
    frame.to_csv(tmp_path / "names.csv", index=False)
    upload(page, tmp_path / "names.csv")
    expect(chart(page, "split").locator(".ytitle")).to_have_text(HOSTILE)
    button(page, "Choose models").click()
    keep_only(page, "Linear")
    button(page, "Start").click()
    open_tab(page, "Export")
    expect(page.locator(".aside", has_text=HOSTILE)).to_be_visible()
    expect(page.get_by_text("Measured here")).to_be_visible()
    expect(page.get_by_role("status").filter(has_text="seasonal naive")).to_be_visible()
    settled(page)
    with page.expect_download() as download:
        button(page, "Report").click()
    download.value.save_as(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name=HOSTILE).first).to_be_visible()
    expect(page.locator(".scatterlayer .trace").first).to_be_attached()
    expect(page.locator("img")).to_have_count(0)


def test_the_advice_and_the_sweep_fill_in_the_form(page):
    page.goto("/Models")
    page.get_by_text("Will deep learning pay here? Probably not.").click()
    button(page, "Use the proposed models").click()
    expect(page.get_by_text("6 models, roughly")).to_be_visible()
    reload(page)
    page.get_by_test_id("stButtonGroup").get_by_text("LSTM").click()
    page.get_by_text("Choose the lookback by a sweep").click()
    button(page, "Run the sweep").click()
    best = button(page, "Use lookback").inner_text().split()[-1]
    button(page, "Use lookback").click()
    reload(page)
    expect(page.get_by_role("spinbutton", name="Lookback")).to_have_value(best)


def test_every_tab_of_a_result_draws_and_two_plans_are_compared(page, run, tmp_path):
    page.goto(f"/Results?run={run.id}")
    tabs = {
        "Where the error is": "Error by origin",
        "Residuals": "Their distribution",
        "Cost": "against memory",
        "Explanations": "What moves",
    }
    for tab, words in {
        **tabs,
        "Training": "validation loss",
        "Settings": "penalty",
        "Forecast the future": "Plan A",
    }.items():
        open_tab(page, tab)
        expect(page.get_by_text(words).first).to_be_visible()
    pd.DataFrame({"date": pd.date_range("2024-01-01", periods=28), "promotion": 1}).to_csv(
        tmp_path / "b.csv", index=False
    )
    page.get_by_text("Compare two plans").click()
    open_tab(page, "Plan B")
    page.locator('[class*="Plan-B-file"] input[type=file]').set_input_files(tmp_path / "b.csv")
    expect(page.get_by_text("The plan was read from b.csv")).to_be_visible()
    settled(page)
    page.locator('[class*="st-key-future-start"] button').click()
    expect(page.get_by_text(re.compile(r"B less A: [1-9]\d\d"))).to_be_visible()


def test_a_run_is_added_to_repeated_renamed_compared_and_deleted(page, run):
    page.goto(f"/Results?run={run.id}")
    button(page, "Add a model").click()
    pick(page, page.get_by_role("combobox", name="Models"), "Theta")
    page.keyboard.press("Tab")
    button(page, "Add to this run").click()
    expect(comparison(page).get_by_role("row", name=re.compile(r"Theta.*%"))).to_be_visible()
    button(page, "Repeat with changes").click()
    expect(page.get_by_text("4 models, roughly")).to_be_visible()
    enter(page, "Horizon", "7")
    expect(page.get_by_text("horizon 7 days")).to_be_visible()
    button(page, "Start").click()
    expect(page.get_by_role("status").filter(has_text="seasonal naive")).to_be_visible()

    page.get_by_role("link", name="History").click()
    button(page, "Rename").first.click()
    enter(page, "Name", "One week")
    expect(page.locator(".section", has_text="One week")).to_be_visible()
    page.keyboard.press("Escape")
    for position in (0, 1):
        page.get_by_test_id("stCheckbox").nth(position).click()
    expect(page.get_by_text("not like for like")).to_be_visible()
    expect(page.get_by_role("row", name="Theta")).to_have_count(2)
    enter(page, "Search", "week")
    expect(page.get_by_role("link", name="Open")).to_have_count(1)
    button(page, "Delete").click()
    button(page, "Delete this run for good").click()
    expect(page.get_by_text("No run matches")).to_be_visible()


def test_an_exported_zip_opens_from_the_history_beside_a_damaged_run(page, run, tmp_path):
    run.export(tmp_path / "run.zip")
    (run.job.folder.path / "spec.json").write_text("{")
    page.goto("/History")
    expect(page.get_by_text(f"Run {run.id} is damaged")).to_be_visible()
    button(page, "Open a zip").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "run.zip")
    expect(page.get_by_role("heading", name="First try")).to_be_visible()
    run.delete()


def test_the_modules_table_starts_in_one_click_and_stands_beside_the_published_one(page):
    page.goto("/")
    expect(page.get_by_text("Networks train on:")).to_be_visible()
    button(page, "Run this example").first.click()
    expect(page.get_by_role("row", name=re.compile(r"^Naive 2\d\.\d .* 24\.6"))).to_be_visible()
    expect(page.get_by_text("The module's MAE, on other data")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("This run was cancelled")).to_be_visible()


def test_the_labs_pictures_follow_the_switches_and_its_curves_stream_in(page):
    page.goto("/TCCT_lab")
    diagram = page.get_by_test_id("stGraphVizChart")
    expect(diagram).to_contain_text(re.compile(r"Passthrough\s+96 × 3584"))
    page.get_by_test_id("stCheckbox").get_by_text("Passthrough").click()
    expect(page.get_by_text("This is TCCT II.")).to_be_visible()
    expect(diagram).not_to_contain_text("Passthrough")
    open_tab(page, "Receptive field")
    expect(page.get_by_text("Dilated causal: 17 input steps")).to_be_visible()
    open_tab(page, "Attention maps")
    button(page, "Train it").click()
    expect(page.locator(".heatmaplayer image")).to_have_count(3)
    open_tab(page, "Memory and time")
    expect(page.get_by_text("Saved here on one block with full attention")).to_be_visible()
    expect(page.get_by_text("Theorem 1 for full CSP").filter(visible=True)).to_be_visible()


def test_a_study_shows_its_estimate_starts_in_one_click_and_can_be_cancelled(page, real_data):
    page.goto("/TCCT_lab")
    open_tab(page, "The paper's experiments")
    expect(page.get_by_text(re.compile(r"Roughly \d+ min"))).to_be_visible()
    button(page, "Run this study").click()
    expect(
        page.get_by_role("row", name=re.compile(r"^univariate, horizon 24, lookback 96 0\.\d+ 0\.\d+"))
    ).to_be_visible()
    button(page, "Cancel").click()
    expect(button(page, "Resume")).to_be_visible()
    expect(page.get_by_text("TCCT III beats Informer. This run: cannot tell")).to_be_visible()


def test_the_lessons_compute_their_points_and_the_leaky_one_stays_out_of_the_history(page):
    before = len(tccast.Run.all())
    page.goto("/Lessons")
    expect(page.get_by_text("Four years give 1,344 windows")).to_be_visible()
    page.get_by_role("slider", name="Lookback").press("ArrowRight")
    expect(page.get_by_text("Four years give 1,343 windows")).to_be_visible()
    open_tab(page, "Shuffled split")
    expect(page.get_by_text("leaks the future on purpose")).to_be_visible()
    button(page, "Run this lesson").click()
    expect(page.get_by_text(re.compile(r"looks \d+% better"))).to_be_visible()
    open_tab(page, "Zero-shot")
    button(page, "Run this lesson").click()
    expect(page.get_by_text(re.compile("With no training, Chronos|hub"))).to_be_visible()
    assert len(tccast.Run.all()) == before


def test_a_setting_and_a_second_copy_reach_the_run_after_their_form_is_folded(page):
    page.goto("/Models")
    keep_only(page, "Linear")
    page.get_by_text("Model settings").click()
    enter(page, "Penalty", "50")
    pick(page, page.get_by_role("combobox", name="Run twice"), "Linear (2)")
    page.keyboard.press("Escape")
    expect(page.get_by_text("3 models, roughly")).to_be_visible()
    reload(page)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    page.get_by_role("link", name="Models", exact=True).click()
    button(page, "Start").click()
    expect(comparison(page).get_by_role("row", name="Linear (2)")).to_be_visible()
    changes = {entry.name: entry.changes for entry in tccast.Run.all()[0].results().spec.entries}
    assert changes == {"seasonal_naive": {}, "linear": {"penalty": 50}, "linear@2": {}}
