"""From cells to the time of each row."""
