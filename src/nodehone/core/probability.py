"""Between logits and probabilities."""

import numpy as np

from nodehone.core.parallel import by_rows
from nodehone.core.types import Floats

FLOOR = 1e-12  # the least probability whose logarithm is taken


def softmax(logits: Floats) -> Floats:
    """Softmax over the last axis, in float64."""
    return by_rows(_softmax, logits) if logits.ndim > 1 else _softmax(logits)


def _softmax(logits: Floats) -> Floats:
    probs = logits.astype(np.float64)
    probs -= probs.max(axis=-1, keepdims=True)
    np.exp(probs, out=probs)
    probs /= probs.sum(axis=-1, keepdims=True)
    return probs


def floored_log(probs: Floats) -> Floats:
    """ln max(p, 1e-12), in float64."""
    return by_rows(lambda rows: np.log(np.maximum(rows, FLOOR, dtype=np.float64)), probs)
