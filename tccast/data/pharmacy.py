"""A simulated chain of 200 French pharmacies. The course module's own data is unpublished."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tccast.core.dataset import About, Covariate, Dataset
from tccast.core.grid import Grid

STORES = 200
GRID = Grid(start="2020-01-01", frequency="D")
DAYS = 1461
# The only calibrated number: it brings the two naive forecasts of the first store near the module's MAE.
SCALE = 26.25

SETTINGS = ("town centre", "suburb", "village")
REGIONS = ("north", "east", "south", "west")
# Monday to Sunday for each setting. Sunday is the duty service.
WEEKS = np.array(
    [
        [1.15, 1.10, 1.05, 1.05, 1.20, 1.15, 0.30],
        [1.15, 1.10, 1.15, 1.05, 1.15, 1.10, 0.30],
        [1.10, 1.25, 1.15, 1.15, 1.25, 0.90, 0.20],
    ]
)


def simulate(seed: int = 0) -> Dataset:
    """Four years of daily units: Poisson counts around a mean that is a product of plain effects."""
    random = np.random.default_rng(seed)
    dates = GRID.stamps(DAYS)
    setting, region = np.arange(STORES) % len(SETTINGS), np.arange(STORES) % len(REGIONS)
    floor_area = random.lognormal(np.log(90), 0.35, (STORES, 1)).round()
    promotion = _promotions(random)
    mean = (
        SCALE
        * (floor_area / 90) ** 0.8
        * _week(random, dates, setting)
        * _year(random, dates, region)
        * _flu(random, dates, region)
        * np.exp(random.normal(0.03, 0.03, (STORES, 1)) * np.arange(DAYS) / 365)
        * (1 + promotion * random.uniform(0.2, 0.5, (STORES, 1)))
    )
    stores = tuple(f"store_{number:03d}" for number in range(1, STORES + 1))
    return Dataset(
        series=stores,
        values=random.poisson(mean).astype(float),
        grid=GRID,
        covariates=(
            Covariate("promotion", "known", promotion),
            Covariate("setting", "static", setting[:, None].astype(float), SETTINGS),
            Covariate("region", "static", region[:, None].astype(float), REGIONS),
            Covariate("floor_area", "static", floor_area),
        ),
        country="FR",
        true_mean=mean,
        about=About(unit="units a day", simulated=True),
        keys={"store": stores},
    )


def first_store(seed: int = 0) -> Dataset:
    store = simulate(seed).select(["store_001"])
    # A store's traits tell nothing without other stores to set them against.
    return replace(store, covariates=tuple(c for c in store.covariates if c.role != "static"))


def _week(random: np.random.Generator, dates: pd.Index, setting: np.ndarray) -> np.ndarray:
    """The weekly cycle. A public holiday trades like a Sunday, and people stock up on the day before."""
    import holidays

    week = WEEKS[setting] * random.lognormal(0, 0.04, (STORES, 7))
    closed = pd.to_datetime(list(holidays.country_holidays("FR", years=range(dates[0].year, dates[-1].year + 2))))
    eve = (dates + pd.Timedelta(days=1)).isin(closed)
    return week[:, np.where(dates.isin(closed), 6, dates.day_of_week)] * np.where(eve, 1.15, 1)


def _year(random: np.random.Generator, dates: pd.Index, region: np.ndarray) -> np.ndarray:
    """A winter high, and August holidays that move trade from the north and east to the coasts."""
    day = dates.day_of_year.to_numpy()
    winter = random.uniform(0.06, 0.14, (STORES, 1)) * np.cos(2 * np.pi * (day - 15) / 365.25)
    august = np.array([-0.15, -0.10, 0.15, 0.10])[region, None] * np.exp(-0.5 * ((day - 222) / 12) ** 2)
    return 1 + winter + august


def _flu(random: np.random.Generator, dates: pd.Index, region: np.ndarray) -> np.ndarray:
    """One wave a winter, whose date, length and height change from year to year and a little between regions."""
    waves = np.zeros((len(REGIONS), DAYS))
    for year in range(dates[0].year, dates[-1].year + 2):
        peak = (pd.Timestamp(year, 1, 25) - dates[0]).days + random.normal(0, 18) + random.normal(0, 5, (len(waves), 1))
        waves += random.uniform(0.2, 0.5) * np.exp(-0.5 * ((np.arange(DAYS) - peak) / random.uniform(12, 20)) ** 2)
    return 1 + waves[region] * random.uniform(0.7, 1.3, (STORES, 1))


def _promotions(random: np.random.Generator) -> np.ndarray:
    """Campaigns of 4 to 10 days, about one a month, which each store plans for itself."""
    planned = np.zeros((STORES, DAYS))
    for store, start in zip(*np.nonzero(random.random(planned.shape) < 1 / 35), strict=True):
        planned[store, start : start + random.integers(4, 11)] = 1
    return planned
