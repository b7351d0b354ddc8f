"""The TCCT family (arXiv:2108.12784) as one encoder-decoder. `architecture` and `geometry` need no torch."""
