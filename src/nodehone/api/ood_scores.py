"""``nodehone.ood_scores``."""

from typing import Any

from nodehone.api._request import Request, noted
from nodehone.core.checks import like
from nodehone.ood.chains import OOD_SLOTS, check_scores
from nodehone.pipeline.objectives import ObjectiveName


def ood_scores(
    logits: Any,
    method: str = "gnnsafe",
    *,
    edge_index: Any = None,
    edge_weight: Any = None,
    directed: bool = False,
    edge_type: Any = None,
    node_type: Any = None,
    embeddings: Any = None,
    labels: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    samples: Any = None,
    sample_weights: Any = None,
    objective: ObjectiveName | None = None,
    trials: int = 250,
    seed: int = 0,
    **options: Any,
) -> Any:
    """Score how unlike the training data each node is. Larger is more unusual.

    Args:
        logits: [N, C], a NumPy array or a tensor. Probabilities are recognised and serve ``msp``
            and ``entropy``; they and their logarithms are refused for ``energy`` and ``gnnsafe``.
        method: A score. A refiner and a calibrator may come before it and propagation after it,
            as in ``temperature+entropy+propagate``.
        edge_index: [2, E], for ``gnnsafe`` and ``propagate``.
        edge_weight, directed, edge_type, node_type: As in :func:`nodehone.refine`.
        embeddings: [N, d], for ``mahalanobis``.
        labels: [N]. Only ``labels[train_index]`` and ``labels[val_index]`` are read.
        train_index: The training nodes, as ids or a mask, for ``mahalanobis``.
        val_index: Nodes on which to fit a refiner or a calibrator, with ``objective``, ``trials``
            and ``seed`` as in :func:`nodehone.tune`.
        samples: Logits [S, N, C] of several passes or models, for ``mutual_information``.
        sample_weights: [S]; equal by default.
        **options: Each goes to the last method that takes it; ``energy={...}`` names one.

    Returns:
        Scores [N] of the kind and device of ``logits``, without gradients. They are in double
        precision, since in single the most confident nodes would tie.

    >>> ood_scores([[4.0, 0.0], [0.0, 0.0], [0.0, 4.0]], edge_index=[[0], [1]]).round(2)
    array([-2.36, -2.36, -4.02])
    """
    request = Request.of("ood_scores", OOD_SLOTS, locals())
    check_scores(request.chain)
    _, inputs = request.read(logits, "either")
    scores = noted(request.fit(inputs), inputs).ood_scores
    assert scores is not None
    return like(scores, logits, rounded=False)
