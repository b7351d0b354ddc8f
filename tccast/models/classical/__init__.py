"""The arithmetic behind the classical models. A model imports those that need scipy only when it fits."""
