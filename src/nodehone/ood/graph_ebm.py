"""Graph-EBM (Fuchsgruber, Wollschläger and Günnemann, 2024)."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.method import method
from nodehone.core.roles import Labels
from nodehone.core.types import Count, Floats, Fraction, Ints, NonNegative, Options, Positive

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone

_TAILS = (0.025, 0.975)


def _distances(embeddings: Floats, means: Floats, variances: Floats) -> Floats:
    """Squared Mahalanobis distances [N, classes], under diagonal covariances."""
    pairs = zip(means, variances, strict=True)
    return np.stack([np.square(embeddings - m) @ (1 / v) for m, v in pairs], axis=1)


def fit_gaussians(
    embeddings: Floats, raw_logits: Floats, train: Labels, *, ridge: Positive = 1e-5
) -> Options:
    """A diagonal Gaussian for each class with training nodes, and a linear map of its distances.

    The map takes the central 95% of all nodes' distances to the central 95% of that class's logits.
    """
    classes = np.unique(train.values)
    members = [embeddings[train.index[train.values == c]].astype(np.float64) for c in classes]
    means = np.stack([rows.mean(axis=0) for rows in members])
    variances = np.stack([rows.var(axis=0, ddof=int(len(rows) > 1)) for rows in members]) + ridge
    near, far = np.quantile(_distances(embeddings, means, variances), _TAILS, axis=0)
    low, high = np.quantile(raw_logits[:, classes], _TAILS, axis=0)
    slopes = (high - low) / np.maximum(far - near, ridge)
    gaussians = {"classes": classes, "means": means, "variances": variances}
    return gaussians | {"slopes": slopes, "offsets": low - slopes * near}


@method("graph_ebm", "ood", fit=fit_gaussians)
def graph_ebm(
    backbone: "LiveBackbone",
    *,
    classes: Ints,
    means: Floats,
    variances: Floats,
    slopes: Floats,
    offsets: Floats,
    correction: NonNegative = 1.0,
    steps: Count = 10,
    self_weight: Fraction = 0.5,
) -> Floats:
    """The sum of three energies: a node's own, that of diffused evidence, and the diffused energy.

    The evidence for a class is its logit minus ``correction`` times the mapped distance. Both
    come from the backbone run without any edges, so only the diffusion reads the graph.
    """
    import torch

    from nodehone.models.graph_data import GraphData

    graph = backbone.data.graph
    edgeless = GraphData(
        backbone.data.x, Graph.from_edge_index([], graph.num_nodes), backbone.device
    )
    torch.manual_seed(0)
    with torch.no_grad():
        alone = {name: t.cpu().numpy() for name, t in backbone.network.readouts(edgeless).items()}
    if "embeddings" not in alone:
        raise InapplicableError(
            "graph_ebm needs the backbone's embeddings without any edges, which a `model` does not "
            "give; use this score in a study, or use mahalanobis."
        )
    distances = _distances(alone["embeddings"], means, variances)
    evidence = alone["logits"][:, classes] - correction * (slopes * distances + offsets)
    own = -logsumexp(evidence, axis=1)
    diffused, mean = np.column_stack([own, evidence]), graph.neighbor_mean(self_loops=True)
    for _ in range(steps):
        diffused = self_weight * diffused + (1 - self_weight) * (mean @ diffused)
    return own + diffused[:, 0] - logsumexp(diffused[:, 1:], axis=1)
