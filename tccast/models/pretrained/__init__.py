"""Models that were trained elsewhere. Each imports its library only when it fits."""
