"""Run folders and saved data sets."""
