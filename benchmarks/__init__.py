"""Timings and accuracy, measured by hand on a quiet machine. See docs/performance.md."""
