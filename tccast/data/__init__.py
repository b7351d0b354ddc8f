"""Reading files, and the built-in data sets."""
