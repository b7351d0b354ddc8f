"""A country's public holidays."""

import pandas as pd


def public_holidays(country: str | None, stamps: pd.Index) -> pd.Series:
    """Their names by date, from a year before the stamps to a year after them."""
    if country is None or not isinstance(stamps, pd.DatetimeIndex):
        return pd.Series(index=pd.DatetimeIndex([]), dtype=str)
    import holidays  # a tenth of a second, which most runs need not pay

    days = holidays.country_holidays(country, years=range(stamps[0].year - 1, stamps[-1].year + 2))
    return pd.Series(list(days.values()), index=pd.to_datetime(list(days)), dtype=str).sort_index()
