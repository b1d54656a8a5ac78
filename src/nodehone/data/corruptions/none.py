"""No corruption."""

from nodehone.core.dataset import Dataset
from nodehone.data.corruption import CLEAN, corruption


@corruption(CLEAN, severities=(0.0,), max_severity=0.0, changes=())
def clean(dataset: Dataset) -> Dataset:
    """The data as it is."""
    return dataset
