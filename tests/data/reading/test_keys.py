"""A data set keeps the columns that name its series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

from tccast.core.dataset import About, Dataset
from tccast.data.pharmacy import first_store, simulate
from tccast.runs.store import archive
from tccast.runs.store.datasets import _Header, dataset_path, load_dataset, save_dataset

KEYS = {"store": ("N / W", "N / W", "south", "south"), "item": ("007", "tea", "007", "tea")}


def panel(*measures):
    index = pd.MultiIndex.from_product(
        [("N / W", "south"), ("007", "tea"), pd.date_range("2024", periods=30)], names=["store", "item", "date"]
    )
    return pd.DataFrame(np.random.default_rng(0).uniform(40, 160, (120, len(measures))), index, measures)


@pytest.mark.parametrize("layout", ["long", "across"])
def test_each_key_column_is_kept_as_it_was_written(load, layout):
    table = panel("sales") if layout == "long" else panel("sales")["sales"].unstack().rename(columns=str)
    assert load(table.to_csv(), id=["store", "item"]).keys == KEYS


def test_each_measure_of_a_keyed_table_has_the_keys(load):
    dataset = load(panel("rain", "wind").to_csv())
    assert dataset.series[3:5] == ("south / tea / rain", "N / W / 007 / wind")
    assert dataset.keys == {column: 2 * values for column, values in KEYS.items()}


def test_series_that_are_named_by_their_columns_have_no_keys(load):
    assert load(panel("rain", "wind").loc["south", "tea"]).keys == {}


def test_a_total_leaves_the_keys_with_its_series(load):
    table = panel("sales")
    totals = pd.concat({"Total": table.groupby(["item", "date"]).sum()}, names=["store"])
    assert load(pd.concat([totals, table])).keys == KEYS


def test_keys_follow_the_series_that_are_selected(load):
    dataset = load(panel("sales"))
    chosen = dataset.select(["south / tea", "N / W / 007"]).between(3, 9)
    assert chosen.keys == {"store": ("south", "N / W"), "item": ("tea", "007")}
    with pytest.raises(ValueError, match="'store' has 4 values for 1 series"):
        replace(dataset, series=("one",), values=dataset.values[:1])


def test_keys_are_saved_and_an_earlier_file_opens_under_its_hash(load, tmp_path, monkeypatch):
    monkeypatch.setenv("TCCAST_HOME", str(tmp_path))
    keyed = load(panel("sales"))
    assert keyed.fingerprint != replace(keyed, keys={}).fingerprint
    save_dataset(keyed)
    assert load_dataset(keyed.fingerprint, About()).keys == KEYS

    class EarlierHeader(_Header):
        keys: None = Field(None, exclude=True)

    earlier = "f4f51feb1d419bd25a7a"  # as format 1 gave it
    plain = Dataset(("a",), np.ones((1, 3)))
    header = EarlierHeader(series=plain.series, grid=plain.grid, country=None, covariates=())
    archive.write(dataset_path(earlier), header, {"values": plain.values})
    assert load_dataset(earlier, About()).fingerprint == earlier


def test_the_simulated_chain_has_a_store_key():
    chain = simulate()
    assert (chain.keys, first_store().keys) == ({"store": chain.series}, {"store": ("store_001",)})
