"""``nodehone.decide``."""

from typing import Any

import numpy as np

from nodehone.api._arguments import calibration_labels, problem_of
from nodehone.conformal.decide import MAX_ERROR, least_confidence
from nodehone.core.checks import like
from nodehone.core.errors import InputError
from nodehone.core.options import checked_value
from nodehone.core.types import OpenFraction


def decide(
    probs: Any,
    labels: Any,
    calibration_index: Any,
    test_index: Any,
    max_error: float = MAX_ERROR,
    **reading: Any,
) -> Any:
    """Which test nodes can be given their likeliest class without a person's look.

    On average, at most ``max_error`` of the decided nodes are wrong. One run can exceed it. The
    calibration nodes must be a uniform sample of the nodes you ask about, with labels that
    nothing upstream has seen. Fewer than 1 / ``max_error`` − 1 of them decide nothing.

    Args:
        probs: [N, C], a NumPy array or a tensor.
        labels: [N]. Only those of the calibration nodes are read.
        calibration_index, test_index: Ids or masks. The bound is for the test nodes together.
        **reading: Keywords of :func:`nodehone.compare` that say how to read, such as ``columns``.

    Returns:
        One boolean for each test node, of the kind of ``probs``.

    >>> probs = [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.95, 0.05], [0.55, 0.45]]
    >>> decide(probs, [0, 1, 1, -1, -1], [0, 1, 2], [3, 4], max_error=0.5)
    array([ True,  True])
    """
    level = checked_value(max_error, OpenFraction, "decide.max_error")
    indices = {"calibration_index": calibration_index, "test_index": test_index}
    problem = problem_of(probs, "probs", labels=labels, **indices, **reading)
    known = calibration_labels(problem)
    if (test := problem.roles.get("test")) is None:
        raise InputError("test_index is None; pass the nodes to decide, as ids or a mask.")
    if len(shared := np.intersect1d(known.index, test)):
        raise InputError(
            f"Node {shared[0]} is in calibration_index and test_index, which voids the bound; "
            "give it one role."
        )
    confidence, predicted = problem.prediction.max(axis=1), problem.prediction.argmax(axis=1)
    mistakes = confidence[known.index[predicted[known.index] != known.values]]
    least = least_confidence(mistakes, len(known), confidence[test], level)
    return like(confidence[test] >= least, probs)
