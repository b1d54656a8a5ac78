"""``nodehone.predict_intervals``."""

from typing import Any

from nodehone.api._request import Request, regions
from nodehone.core.checks import like
from nodehone.pipeline.objectives import ObjectiveName


def predict_intervals(
    values: Any,
    labels: Any,
    calibration_index: Any,
    method: str = "residual",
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
    """Intervals that hold the true value with probability at least 1 − ``miscoverage``.

    The other arguments, and the guarantee, are those of :func:`nodehone.predict_sets`.

    Args:
        values: Predictions [N], or lower and upper quantiles [N, 2], or all three [N, 3].
        method: ``residual``, ``cqr``, a procedure, or a chain such as ``cqr+graphlcp``.

    Returns:
        The ends [N, 2], of the kind of ``values``. They may be infinite, and they cross where
        the interval is empty.

    >>> predict_intervals([1, 2, 3, 10], [1.5, 1, 3.25, 0], [0, 1, 2], miscoverage=0.25)[3]
    array([ 9., 11.])
    """
    request = Request.conformal("predict_intervals", locals(), regression=True)
    return like(regions(request, *request.read(values, "values")), values)
