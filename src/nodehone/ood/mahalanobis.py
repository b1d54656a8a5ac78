"""Distance to the nearest class in embedding space (Lee, Lee, Lee and Shin, 2018)."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from nodehone.core.method import method
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Options, Positive


def fit_classes(embeddings: Floats, train: Labels, *, ridge: Positive = 1e-3) -> Options:
    """The training nodes' class means, and their pooled covariance plus ``ridge``·tr(Σ)/d."""
    rows = embeddings[train.index].astype(np.float64)
    classes, member = np.unique(train.values, return_inverse=True)
    means = np.stack([rows[member == c].mean(axis=0) for c in range(len(classes))])
    centred = rows - means[member]
    covariance = centred.T @ centred / len(rows)
    # With one node a class nothing varies, and the distance is Euclidean.
    covariance += (ridge * covariance.diagonal().mean() or 1) * np.eye(len(covariance))
    return {"means": means, "root": cholesky(covariance, lower=True)}


@method("mahalanobis", "ood", fit=fit_classes)
def mahalanobis(embeddings: Floats, *, means: Floats, root: Floats) -> Floats:
    """min_c (h − m_c)ᵀ Σ⁻¹ (h − m_c), over the classes that have training nodes."""
    nodes, centres = (solve_triangular(root, a.T, lower=True).T for a in (embeddings, means))
    return cdist(nodes, centres, "sqeuclidean").min(axis=1)
