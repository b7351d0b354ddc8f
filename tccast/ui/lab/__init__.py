"""The TCCT lab page."""
