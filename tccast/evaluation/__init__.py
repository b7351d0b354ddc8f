"""Origins, the backtest loop, intervals and metrics."""
