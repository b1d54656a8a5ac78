"""``nodehone.predict_sets``."""

from typing import Any

from nodehone.api._request import Request, regions
from nodehone.core.checks import like
from nodehone.pipeline.objectives import ObjectiveName


def predict_sets(
    probs: Any,
    labels: Any,
    calibration_index: Any,
    method: str = "tps",
    miscoverage: float = 0.1,
    *,
    edge_index: Any = None,
    edge_weight: Any = None,
    directed: bool = False,
    features: Any = None,
    embeddings: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    test_index: Any = None,
    objective: ObjectiveName | None = None,
    seed: int = 0,
    trials: int = 50,
    **options: Any,
) -> Any:
    """Sets of classes that hold the true one with probability at least 1 − ``miscoverage``.

    The guarantee is an average over calibration sets and nodes. It needs the calibration nodes
    to be a uniform sample of the nodes you ask about, with labels that nothing upstream has seen.

    Args:
        probs: [N, C], a NumPy array or a tensor.
        labels: [N]. Only the labels of the calibration, training and validation nodes are read.
        calibration_index: Ids or a mask. Too few give full sets, and a warning.
        method: A score, a procedure or a chain: ``aps``, ``graphlcp``, ``pts+temperature+daps``.
        miscoverage: α.
        edge_index: [2, E], for methods that use the graph.
        edge_weight, directed: As in :func:`nodehone.refine`.
        features: [N, F], dense or SciPy sparse, for ``snaps``.
        embeddings: [N, d], for ``graphlcp`` and the other localised procedures.
        train_index: The training nodes, for methods that read their labels.
        val_index: Nodes on which to fit the chain, and to tune the options that are not given.
            Without them the defaults hold.
        test_index: The nodes to return, in this order; by default all.
        objective: What a refiner is tuned for, as in :func:`nodehone.tune`.
        seed: Fixes every random draw. Trying seeds until a set looks good voids the guarantee.
        trials: How many settings to try for each tuned method.
        **options: Each goes to the last method that takes it; ``pts={"steps": 5}`` names one.
            The readouts of :func:`nodehone.calibrate`, such as ``gram``, are taken too.

    Returns:
        A boolean array [N, C] of the kind of ``probs``. A set may be empty.

    >>> probs = [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.95, 0.05], [0.5, 0.5]]
    >>> predict_sets(probs, [0, 1, 1, -1, -1], [0, 1, 2], miscoverage=0.25)[3:]
    array([[ True, False],
           [ True,  True]])
    """
    request = Request.conformal("predict_sets", locals(), regression=False)
    return like(regions(request, *request.read(probs, request.probs_form)), probs)
