"""From a table of any shape to records of series, times and values."""
