"""The tabs of pictures, without a browser."""

import threading

import pytest
from streamlit.testing.v1 import AppTest

from tccast.report.looking import Look
from tccast.ui import looking
from tests.builders import until


def script():
    import tccast
    from tccast.ui.looking import series_pictures
    from tccast.workflows.inspecting import default_task

    dataset = tccast.load("pharmacy-chain", target=["store_001", "store_002"])
    series_pictures(dataset, "store_002", default_task(dataset), print)


def opened(tab):
    page = AppTest.from_function(script, default_timeout=60)
    page.query_params["look"] = tab
    return page.run()


@pytest.mark.parametrize(
    ("tab", "charts"),
    {"Seasons": 3, "Decomposition": 1, "Autocorrelation": 2, "Gaps and events": 1, "Map of the series": 1}.items(),
)
def test_a_link_opens_its_tab_alone(tab, charts, monkeypatch):
    monkeypatch.setattr(looking, "PATIENCE_SECONDS", 50)
    page = opened(tab)
    assert not page.exception and len(page.get("plotly_chart")) == charts


def test_slow_work_shows_progress_and_the_page_goes_on(monkeypatch):
    gate, totals = threading.Event(), Look.totals
    monkeypatch.setattr(Look, "totals", lambda look: gate.wait(50) and totals(look))
    page = opened("Totals")
    assert page.status and not page.get("plotly_chart")
    gate.set()
    until(lambda: page.run().get("plotly_chart"), 50)
