"""Which season a data set has."""

from tccast.core.dataset import Dataset


def propose_season(dataset: Dataset, training_steps: int) -> int:
    """The frequency's usual season, if the training steps hold two of them."""
    return next((season for season in dataset.grid.seasons if 2 * season <= training_steps), 1)
