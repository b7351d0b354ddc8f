"""The steps of reading, in order."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tccast.core.dataset import About, Dataset
from tccast.core.errors import InputError
from tccast.core.words import listed
from tccast.data.options import ReadOptions
from tccast.data.reading.assembly import assemble, without_idle_covariates
from tccast.data.reading.cells.files import from_file
from tccast.data.reading.cells.table import from_frame
from tccast.data.reading.journal import Journal, ReadError, quoted
from tccast.data.reading.layout.across import from_across
from tccast.data.reading.layout.down import from_down
from tccast.data.reading.layout.layouts import find_layout, first_table, unfolded
from tccast.data.reading.placement import place
from tccast.data.reading.surplus import without_copies, without_placeholders, without_totals
from tccast.data.reading.time.zones import on_timeline


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    options: ReadOptions  # with every guess filled in
    preview: pd.DataFrame  # the first rows, as they were understood
    columns: tuple[str, ...]
    sheets: tuple[str, ...]


def read(source: Path | pd.DataFrame, options: ReadOptions, title: str | None = None) -> Reading:
    """Raises ReadError, which carries the columns and sheets that were found before it."""
    journal, preview = Journal(options), None
    columns: tuple[str, ...] = ()
    try:
        table = from_frame(source) if isinstance(source, pd.DataFrame) else from_file(source, journal)
        if not len(table) or not table.columns:
            raise ReadError("The table has no rows of data. Export the data again.")
        columns, preview = tuple(table.columns), table.preview()
        table = first_table(table, journal)
        layout = find_layout(table, journal)
        journal.settle(layout=layout)
        if layout == "grid":
            table = unfolded(table, journal)
            columns = tuple(table.columns)
        records = from_across(table, journal) if layout == "across" else from_down(table, journal)
        del table  # the raw cells take as much memory as the result
        pa.default_memory_pool().release_unused()
        records = without_placeholders(records, journal)
        records = replace(records, times=on_timeline(records.times, records.key, journal))
        records = without_copies(records, journal)
        dataset = assemble(records, place(records, journal), journal)
        dataset = without_totals(dataset, records, journal)
        dataset = _with_holidays(without_idle_covariates(dataset, journal), journal)
    except InputError as error:
        failure = error if isinstance(error, ReadError) else ReadError(str(error), *error.options)
        failure.columns, failure.sheets, failure.preview = columns, journal.sheets, preview
        raise failure from error.__cause__
    name = title or ("data" if isinstance(source, pd.DataFrame) else source.name)
    measure = records.measure if records.is_keyed else ""
    about = About(title=name, unit=records.measure, measure=measure, notes=journal.notes)
    return Reading(replace(dataset, about=about), journal.settled, records.preview, columns, journal.sheets)


def _with_holidays(dataset: Dataset, journal: Journal) -> Dataset:
    if journal.options.country is None:
        return dataset
    import holidays

    country = journal.options.country.strip().upper()
    if country not in holidays.list_supported_countries():
        raise ReadError(f"No holidays are known for {quoted(country)}. Set `country` to an ISO code such as FR or US.")
    journal.settle(country=country)
    if dataset.grid.frequency is None:
        journal.note(f"Left out the holidays of {country}, as the steps have no dates (`country`).")
        return dataset
    years = range(dataset.stamps[0].year, dataset.stamps[-1].year + 1)
    covered = {day.year for day in holidays.country_holidays(country, years=years)}
    if lacking := [year for year in years if year not in covered]:
        journal.note(f"No public holidays of {country} are known for {listed(lacking, 4)} (`country`).")
    return replace(dataset, country=country) if covered else dataset
