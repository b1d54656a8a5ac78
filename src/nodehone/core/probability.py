"""Between logits and probabilities."""

import numpy as np

from nodehone.core.types import Floats

FLOOR = 1e-12  # the least probability whose logarithm is taken


def softmax(logits: Floats) -> Floats:
    """Softmax over the last axis, in float64."""
    probs = logits.astype(np.float64)
    probs -= probs.max(axis=-1, keepdims=True)
    np.exp(probs, out=probs)
    probs /= probs.sum(axis=-1, keepdims=True)
    return probs


def floored_log(probs: Floats) -> Floats:
    """ln max(p, 1e-12), in float64."""
    floored: Floats = np.maximum(probs, FLOOR, dtype=np.float64)
    return np.log(floored, out=floored)
