"""The handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, 1998), as a graph."""

from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.types import PositiveCount
from nodehone.data.source import Size, Source, add_source


def load_digits(downloads: Path, *, neighbors: PositiveCount = 5) -> Dataset:
    """Join each image to its nearest ``neighbors`` by Euclidean distance on the clean pixels."""
    from scipy.spatial.distance import cdist
    from sklearn import datasets

    pixels, labels = datasets.load_digits(return_X_y=True)
    distance = cdist(pixels, pixels, "sqeuclidean")
    np.fill_diagonal(distance, np.inf)
    # Whole-number pixels give ties; a stable sort breaks them alike on every machine.
    nearest = distance.argsort(axis=1, kind="stable")[:, :neighbors]
    edges = np.stack([np.repeat(np.arange(len(labels)), nearest.shape[1]), nearest.ravel()])
    return Dataset.of(pixels / 16, labels, edges)


add_source(Source("digits", load_digits, Size(1_797, 6_300, 64, 10)))
