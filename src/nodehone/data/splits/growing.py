"""The start of a growing graph: a few labelled nodes, and no sight of the others."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.core.types import OpenFraction, PositiveCount
from nodehone.data.splitting import split_kind

_REGRESSION_SHARE = 0.1


@split_kind("growing")
def growing(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    per_class: PositiveCount = 20,
    share: OpenFraction | None = None,
) -> Split:
    """Training sees only the subgraph of the training and validation nodes.

    Each part has ``per_class`` nodes of every class, but at most a third of it; or, if given, a
    ``share`` of all labelled nodes. Regression takes a share, by default a tenth.
    """
    nodes = rng.permutation(dataset.labelled)
    if share or dataset.target.is_values:
        quotas = [(nodes, round((share or _REGRESSION_SHARE) * len(nodes)))]
    else:
        classes = (nodes[dataset.labels[nodes] == c] for c in range(dataset.num_classes))
        quotas = [(members, min(per_class, len(members) // 3)) for members in classes]
    parts = zip(*(np.split(members, [quota, 2 * quota]) for members, quota in quotas), strict=True)
    train, val, later = (np.sort(np.concatenate(part)) for part in parts)
    return Split(train, val, later, {"visible": np.union1d(train, val)})
