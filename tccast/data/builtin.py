"""The data sets that can be chosen by name."""

from dataclasses import dataclass, field
from pathlib import Path

from tccast.data.downloads import Download
from tccast.data.options import ReadOptions

_ETT = "https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small"
_SALES = "https://raw.githubusercontent.com/mcallara/pharma-sales-data/0581d9cdd54bf80f9edd0a6d4078121698f8e24c"
_SIMULATED = "Simulated by tccast from a seed; not real sales."


@dataclass(frozen=True)
class BuiltIn:
    key: str
    title: str
    summary: str
    credit: str
    download: Download | None = None  # None for simulated data
    options: ReadOptions = field(default_factory=ReadOptions)
    unit: str = ""
    paper_split: tuple[int, int, int] | None = None


def _ett(name: str, steps_a_day: int, size: int, sha256: str) -> BuiltIn:
    month = 30 * steps_a_day
    return BuiltIn(
        key=name.lower(),
        title=name,
        summary=f"Oil temperature and six loads of electricity transformer {name[-1]}, "
        f"{'hourly' if steps_a_day == 24 else 'every 15 minutes'} for two years.",
        credit="Zhou et al. 2021, github.com/zhouhaoyi/ETDataset. Licence: CC BY-ND 4.0.",
        download=Download(f"{_ETT}/{name}.csv", sha256, size),
        paper_split=(12 * month, 16 * month, 20 * month),
    )


BUILT_IN = {
    entry.key: entry
    for entry in (
        BuiltIn(
            "pharmacy",
            "Pharmacy (simulated)",
            "One store's daily sales over four years, with planned promotions.",
            _SIMULATED,
        ),
        BuiltIn(
            "pharmacy-chain",
            "Pharmacy chain (simulated)",
            "200 French stores over four years, with planned promotions and store traits.",
            _SIMULATED,
        ),
        BuiltIn(
            "pharmacy-real",
            "Pharmacy (real)",
            "One real pharmacy's daily sales of eight drug groups over six years.",
            'Milan Zdravković, "Pharma sales data", from github.com/mcallara/pharma-sales-data. '
            "Licence: CC BY-NC 4.0, according to that mirror.",
            Download(
                f"{_SALES}/salesdaily.csv", "49e4f1c5c3daf5220fdda10785256dba5ff89c1ec18703e5ad676b7449d55b2e", 117_854
            ),
            ReadOptions(ignore=("Year", "Month", "Hour", "Weekday Name")),
            unit="units a day",
        ),
        _ett("ETTh1", 24, 2_589_657, "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066"),
        _ett("ETTh2", 24, 2_417_960, "a3dc2c597b9218c7ce1cd55eb77b283fd459a1d09d753063f944967dd6b9218b"),
        _ett("ETTm1", 96, 10_360_719, "6ce1759b1a18e3328421d5d75fadcb316c449fcd7cec32820c8dafda71986c9e"),
        _ett("ETTm2", 96, 9_677_236, "db973ca252c6410a30d0469b13d696cf919648d0f3fd588c60f03fdbdbadd1fd"),
    )
}


def recognise(path: Path) -> BuiltIn | None:
    """The built-in data set that this file is a copy of."""
    return next((entry for entry in BUILT_IN.values() if entry.download and entry.download.matches(path)), None)
