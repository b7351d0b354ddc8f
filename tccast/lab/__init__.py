"""The TCCT paper: its curves, its studies and views of its network."""
