"""A run's results and what follows from them. Nothing here reads or writes a file."""
