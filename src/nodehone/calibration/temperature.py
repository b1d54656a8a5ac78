"""Temperature scaling."""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq

from nodehone.core.method import calibrator
from nodehone.core.parallel import by_rows
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, Options, Positive

COLDEST, HOTTEST = 0.01, 100.0


def bounds(logits: Floats) -> tuple[float, float]:
    """The range of T. It stretches for logits on an unusual scale, so that scaling them is moot."""
    spread = float(np.ptp(logits, axis=1).mean())
    return COLDEST * (spread if 0 < spread < 0.05 else 1), HOTTEST * (spread if spread > 50 else 1)


def best_temperature(logits: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The T of least NLL within its bounds. That is convex in 1/T, so its slope has one zero."""
    margins = logits.astype(np.float64) - logits[np.arange(len(labels)), labels, None]
    below_top = margins - margins.max(axis=1, keepdims=True)

    @cache  # the search asks again for the ends of its range
    def slope(log_temperature: float) -> float:
        def expected(margins: Floats, below_top: Floats) -> Floats:
            shares = np.exp(below_top * math.exp(-log_temperature))
            return np.einsum("ij,ij->i", shares, margins) / np.einsum("ij->i", shares)

        return float(np.average(by_rows(expected, margins, below_top), weights=weights))

    start = slope(0)
    if start == 0:
        return 1.0
    bound = bounds(logits)[start > 0]
    if np.sign(slope(math.log(bound))) != -np.sign(start):
        return bound
    return math.exp(brentq(slope, 0, math.log(bound), xtol=1e-12))


def fit(logits: Floats, val: Labels, *, temperature: Positive | None = None) -> Options:
    """``on_bound`` marks validation nodes that fix no T, as when all of them are right."""
    if temperature is not None:
        return {"temperature": temperature}
    best = best_temperature(logits[val.index], val.values, val.weight)
    return {"temperature": best, "on_bound": best in bounds(logits[val.index])}


@calibrator(
    "temperature",
    fit=fit,
    traits=(Trait.KEEPS_ARGMAX, Trait.FEW_LABELS, Trait.MENDS_CONFIDENCE),
    priority=1,
)
def temperature_scaling(logits: Floats, *, temperature: Positive) -> Floats:
    """softmax(z / T), with the T of least validation NLL (Guo et al., 2017).

    T < 1 cures under-confidence, and T > 1 over-confidence.
    """
    return by_rows(lambda rows: softmax(rows.astype(np.float64) / temperature), logits)
