"""``nodehone.calibrate``."""

import warnings
from typing import Any

from nodehone.api._request import Request, noted
from nodehone.core.checks import like
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.core.outputs import are_probabilities
from nodehone.pipeline.objectives import ObjectiveName


def calibrate(
    logits: Any,
    labels: Any,
    val_index: Any,
    method: str = "temperature",
    *,
    edge_index: Any = None,
    edge_weight: Any = None,
    directed: bool = False,
    edge_type: Any = None,
    node_type: Any = None,
    train_index: Any = None,
    features: Any = None,
    gram: Any = None,
    bias: Any = None,
    model: Any = None,
    objective: ObjectiveName | None = None,
    trials: int = 250,
    seed: int = 0,
    **options: Any,
) -> Any:
    """Fit a calibrator on validation nodes, and return probabilities for all nodes.

    Args:
        logits: [N, C], a NumPy array or a tensor. If you have only probabilities, pass their
            logarithms; -inf counts as ln 1e-12.
        labels: [N]. Only ``labels[val_index]`` is read, and ``labels[train_index]`` by ``dcgc``
            and under ``stop_on="train"``.
        val_index: Nodes that the predictor was not trained on, as ids or a mask.
        method: A calibrator, which may follow a refiner, as in ``pts+temperature``.
        edge_index: [2, E], for ``rbs``, ``cagcn``, ``gats``, ``gets``, ``dcgc`` and ``scar``.
        edge_weight, directed, edge_type, node_type: As in :func:`nodehone.refine`.
        train_index: The training nodes, for ``gats``, ``dcgc`` and ``scar``.
        features: [N, F], dense or SciPy sparse, for ``gets`` and ``dcgc``.
        gram: For ``scar``: ``weight @ weight.T`` of the last linear layer, [C, C].
        bias: For ``scar``: that layer's bias [C]; zeros if it has none.
        model: For ``dcgc``: the torch module, called as ``model(x, edge_index, edge_weight)``.
            A copy is used, so it is left unchanged.
        objective, trials: For a refiner, as in :func:`nodehone.tune`.
        seed: For searches, and for the calibrators that train a network.
        **options: Each goes to the last method that takes it; ``pts={"steps": 5}`` names one.

    Returns:
        Probabilities [N, C] of the kind, precision and device of ``logits``, without gradients.

    >>> calibrate([[2.0, 0.0]] * 4, [0, 0, 0, 1], [0, 1, 2, 3])[0].round(3)
    array([0.75, 0.25])
    """
    request = Request.of("calibrate", PREDICTION_SLOTS, locals())
    _, inputs = request.read(logits, "logits", spelling="`{}=`")
    if inputs["logits"].shape[1] > 1 and are_probabilities(inputs["logits"], tolerance=1e-3):
        warnings.warn(
            "Every row of logits is non-negative and sums to 1; if these are probabilities, pass "
            "their logarithms.",
            stacklevel=2,
        )
    pipeline = request.fit(inputs)
    for params in pipeline.params.values():
        if params.get("on_bound"):
            warnings.warn(
                f"The temperature stopped at its bound of {params['temperature']:g}, as it does "
                "when the validation nodes are all right or no better than chance; use more of "
                "them.",
                stacklevel=2,
            )
    return like(noted(pipeline, inputs).prediction, logits)
