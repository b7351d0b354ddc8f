"""The workspace, and the background work that fills it."""
