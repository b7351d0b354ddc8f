"""From data and wishes to runs: loading, comparing, sweeping and forecasting."""
