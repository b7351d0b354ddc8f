"""The models that fit each series on its own. Each imports the arithmetic that needs scipy only when it fits."""
