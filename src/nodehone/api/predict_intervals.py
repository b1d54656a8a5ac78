"""``nodehone.predict_intervals``."""

from typing import Any

from nodehone.api._conformal import Prediction, Request, regions
from nodehone.conformal.chains import CONFORMAL_STAGES
from nodehone.core.checks import like


def predict_intervals(
    values: Any,
    labels: Any,
    calibration_index: Any,
    method: str = "residual",
    miscoverage: float = 0.1,
    *,
    edge_index: Any = None,
    features: Any = None,
    embeddings: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    test_index: Any = None,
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
    settings: dict[str, Any] = {"miscoverage": miscoverage, "seed": seed, "trials": trials}
    request = Request.of(method, CONFORMAL_STAGES, options, regression=True, **settings)
    prediction = Prediction.of(values, True, edge_index, features, embeddings)
    roles = {"train": train_index, "val": val_index}
    ends = regions(request, prediction, labels, calibration_index, test_index, **roles)
    return like(ends, values)
