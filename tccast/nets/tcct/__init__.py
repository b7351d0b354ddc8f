"""The TCCT family (Shen and Wang 2022) as one encoder-decoder. `architecture` and `geometry` need no torch."""
