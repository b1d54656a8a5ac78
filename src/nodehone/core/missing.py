"""Missing values in features, which are NaN, for the models that cannot read those."""

import numpy as np
from scipy import sparse

from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints


def gaps_of(features: Floats | Sparse) -> Sparse:
    """1 at each missing value."""
    if isinstance(features, np.ndarray):
        return Sparse(np.isnan(features), dtype=np.float32)
    gaps = Sparse((np.isnan(features.data), features.indices, features.indptr), features.shape)
    gaps = gaps.astype(np.float32)
    gaps.eliminate_zeros()
    return gaps


def has_gaps(features: Floats | Sparse) -> bool:
    values = features if isinstance(features, np.ndarray) else features.data
    return bool(values.size and np.isnan(values.min()))


def filled(features: Floats | Sparse, values: Floats | None = None) -> Floats | Sparse:
    """With each column's entry of ``values`` in its gaps; by default, the column's mean."""
    if not has_gaps(features):
        return features
    values = (column_means(features) if values is None else values).astype(features.dtype)
    if isinstance(features, np.ndarray):
        return np.where(np.isnan(features), values, features)
    data = np.where(np.isnan(features.data), values[features.indices], features.data)
    return Sparse((data, features.indices, features.indptr), features.shape)


def column_means(features: Floats | Sparse) -> Floats:
    """Of the values that are there, and 0 for a column that has none."""
    sums = filled(features, np.zeros(features.shape[1])).sum(axis=0, dtype=np.float64)
    return sums / np.maximum(features.shape[0] - gaps_of(features).sum(axis=0, dtype=np.int64), 1)


def columns_with_gaps(features: Floats | Sparse) -> Ints:
    return np.unique(gaps_of(features).indices) if has_gaps(features) else np.empty(0, np.int32)


def with_gaps_marked(
    features: Floats | Sparse, values: Floats | None = None, columns: Ints | None = None
) -> Floats | Sparse:
    """:func:`filled`, and for each of ``columns`` a further one that is 1 at its gaps.

    By default they are the columns that have gaps.
    """
    columns = columns_with_gaps(features) if columns is None else columns
    if not len(columns):
        return filled(features, values)
    marks = gaps_of(features[:, columns])
    if isinstance(features, np.ndarray):
        return np.hstack([filled(features, values), marks.toarray()])
    return sparse.hstack([filled(features, values), marks], format="csr")
