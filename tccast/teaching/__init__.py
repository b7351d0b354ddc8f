"""The course module: its lessons, its table and its advice."""
