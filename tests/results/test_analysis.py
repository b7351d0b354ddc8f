import pytest

import tccast
from tccast.results import analysis
from tests.builders import dataset_of, seasonal_values


@pytest.mark.parametrize("protocol", ["rolling", "paper"])
def test_the_error_by_step_origin_and_series_averages_to_the_table(protocol):
    run = tccast.compare(dataset_of(seasonal_values()), "linear", horizon=5, protocol=protocol)
    rows = run.results().ranked
    by_step = analysis.by_step(run.results(), rows, scaled=False)
    for table in (by_step, *(part(run.results(), rows, "mae") for part in (analysis.by_origin, analysis.by_series))):
        assert table.mean().to_dict() == pytest.approx(run.table()["mae"].to_dict())


def test_no_efficient_model_is_beaten_on_both_error_and_cost():
    table = analysis.frontier(tccast.compare("pharmacy", "naive,linear,theta").results(), "seconds")
    beaten = [((table["error"] < row.error) & (table["cost"] <= row.cost)).any() for row in table.itertuples()]
    assert table["efficient"].tolist() == [not one for one in beaten]
