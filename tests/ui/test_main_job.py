"""Choose data, train in the background, and read the three panels, in a real browser."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

import tccast
from tccast.ui.shell import PAGES
from tests.builders import seasonal_values
from tests.ui.actions import (
    button,
    chart,
    comparison,
    enter,
    expect_three_panels,
    keep_only,
    pick,
    settled,
    upload,
)


@pytest.fixture
def sales(tmp_path):
    frame = pd.DataFrame({"date": pd.date_range("2021-01-01", periods=900), "sales": seasonal_values(1, 900)[0]})
    frame.to_csv(tmp_path / "shop.csv", index=False)
    return tmp_path / "shop.csv"


def test_an_upload_is_compared_and_a_reload_during_training_loses_nothing(page, sales):
    upload(page, sales)
    expect(page.get_by_text("1 series · daily · 900 steps")).to_be_visible()
    page.reload()
    button(page, "Choose models").click()
    keep_only(page, "Naive", "Linear", "LightGBM", "LSTM", "Informer", "TCCT III")
    enter(page, "Origins", "12")
    expect(page.get_by_text("12 origins")).to_be_visible()
    button(page, "Start").click()
    expect(chart(page, "live_loss")).to_be_visible()
    address = page.url
    page.reload()
    expect(button(page, "Cancel")).to_be_visible()
    expect_three_panels(page, rows=7)
    assert page.url == address
    expect(page.get_by_role("heading", name="shop.csv")).to_be_visible()


def test_etth1_is_compared_and_a_server_restart_during_training_loses_nothing(page, server, real_data):
    page.goto("/Data")
    pick(page, page.get_by_role("combobox").first, "ETTh1")
    expect(page.get_by_text("CC BY-ND 4.0")).to_be_visible()
    button(page, "Choose models").click()
    keep_only(page, "Linear", "TCCT III")
    button(page, "Start").click()
    expect(page.get_by_text("Fitting TCCT III")).to_be_visible()
    page.reload()
    server.stop()
    server.start()
    page.reload()
    expect_three_panels(page, rows=3)
    expect(page.get_by_role("heading", name="ETTh1")).to_be_visible()


def test_home_finds_the_best_model_and_one_button_gathers_more_evidence(page):
    page.goto("/")
    button(page, "Find the best model").click()
    agree, verdict = button(page, "Download and start"), page.get_by_role("status").filter(has_text="Use ")
    expect(agree.or_(comparison(page))).to_be_visible()
    if agree.is_visible():
        agree.click()
    expect(verdict).to_contain_text("below seasonal naive's")
    expect_three_panels(page, rows=8)
    expect(comparison(page).locator(".bar")).to_have_count(8)
    button(page, "Gather more evidence").click()
    expect(page.get_by_role("heading", name="close rivals")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("This run was cancelled")).to_be_visible()


def test_cancel_keeps_the_finished_rows_and_history_reopens_the_run(page):
    page.goto("/Models")
    enter(page, "Horizon", "13")  # so that no other test's results are reused
    expect(page.get_by_text("horizon 13 days")).to_be_visible()
    keep_only(page, "Linear", "Informer", "TCCT III")
    button(page, "Start").click()
    expect(page.get_by_text("Fitting Informer")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("This run was cancelled")).to_be_visible()
    address = page.url
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="Open").first.click()
    expect(page).to_have_url(address)
    expect(comparison(page).get_by_role("row", name=re.compile(r"Linear.*\d+%"))).to_be_visible()
    expect(comparison(page).get_by_role("row", name="TCCT III cancelled")).to_be_visible()


def test_an_impossible_horizon_gets_one_message_and_survives_a_page_change(page):
    page.goto("/Models")
    enter(page, "Horizon", "5000")
    expect(page.get_by_role("alert")).to_have_text(re.compile("horizon of 5000 is too long for 1461 steps"))
    expect(button(page, "Start")).to_be_disabled()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.get_by_role("spinbutton", name="Horizon")).to_have_value("5000")


def test_an_unreadable_file_gets_one_message(page, tmp_path):
    (tmp_path / "photo.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    upload(page, tmp_path / "photo.csv")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(button(page, "Choose models")).to_have_count(0)


@pytest.mark.parametrize("name", PAGES)
def test_each_page_opens_cold(page, name):
    page.goto("/" if name == "Home" else "/" + name.replace(" ", "_"))
    settled(page)
    expect(page).to_have_title(f"{name} · tccast")
    expect(page.get_by_role("heading").first).to_be_visible()


def test_the_server_listens_on_loopback_only(server):
    assert server.addresses() == {"127.0.0.1"}


def test_ten_tabs_and_the_command_line_start_runs_at_once(page):
    tabs = [page, *(page.context.new_page() for _ in range(9))]
    seed = tccast.compare("pharmacy", "naive", seed=7, origins=5, step=9, lookback=30)
    for tab in tabs:
        tab.goto(f"/Models?repeat={seed.id}")
    for tab in tabs:
        expect(tab.get_by_text("2 models, roughly")).to_be_visible()
    for tab in tabs[::2]:
        enter(tab, "Horizon", "9")
        expect(tab.get_by_text("horizon 9 days")).to_be_visible()
    command = [sys.executable, "-m", "tccast", "compare", "pharmacy", "--models=naive", "--horizon=9"]
    command += ["--origins=5", "--lookback=30", "--seed=7"]
    with subprocess.Popen(command) as shell:
        for tab in tabs:
            button(tab, "Start").dispatch_event("click")
        for tab in tabs:
            expect(tab.get_by_role("status").filter(has_text="seasonal naive")).to_be_visible()
    runs = [run for run in tccast.Run.all() if run.results().spec.options.seed == 7]
    assert (shell.returncode, len(runs), {run.status for run in runs}) == (0, 12, {"done"})
    assert len({run.table()["seconds"]["naive"] for run in runs}) == 2
