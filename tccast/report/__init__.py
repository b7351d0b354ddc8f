"""Results as figures, sentences and files."""
