"""LightGBM, with its features."""
