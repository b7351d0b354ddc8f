"""Time and memory measurement."""
