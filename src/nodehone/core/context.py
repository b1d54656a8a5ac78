"""Rows for context nodes, which have no prediction, so that messages can pass through them."""

import numpy as np
from scipy import sparse

from nodehone.core.graph import Graph, Sparse
from nodehone.core.missing import gaps_of, has_gaps
from nodehone.core.types import Floats

_MOST_HOPS = 4


def with_context(rows: Floats, graph: Graph) -> Floats:
    """The predicted nodes' ``rows``, and after them one for each context node.

    It is the mean over those of its neighbours that are nearer to the predicted nodes. A node
    that is far from them all gets their mean.
    """
    count = graph.num_predicted
    if count == graph.num_nodes:
        return rows
    flat = np.zeros((graph.num_nodes, rows[0].size), rows.dtype)
    flat[:count] = rows[:count].reshape(count, -1)
    edges, filled = graph.adjacency()[count:].astype(rows.dtype), np.arange(len(flat)) < count
    for _ in range(_MOST_HOPS):
        reach = edges @ filled
        if not len(new := np.flatnonzero((reach > 0) & ~filled[count:])):
            break
        flat[count + new] = edges[new] @ flat / reach[new, None]
        filled[count + new] = True
    flat[~filled] = flat[:count].mean(axis=0, dtype=np.float64)
    return flat.reshape(-1, *rows.shape[1:])


def with_zero_rows(features: Floats | Sparse, graph: Graph) -> Floats | Sparse:
    """``features`` for all nodes. Context nodes that have none, or only NaN, get zeros."""
    if not (lacking := graph.num_nodes - features.shape[0]):
        if not (graph.context and has_gaps(features)):
            return features
        is_empty = (gaps_of(features).sum(axis=1) == features.shape[1]) & (graph.kinds > 0)
        kept = sparse.diags_array(~is_empty, dtype=features.dtype).tocsr()
        kept.eliminate_zeros()  # 0 times NaN would be NaN
        return kept @ features
    if isinstance(features, np.ndarray):
        return np.pad(features, ((0, lacking), (0, 0)))
    zeros = Sparse((lacking, features.shape[1]), dtype=features.dtype)
    return sparse.vstack([features, zeros], format="csr")
