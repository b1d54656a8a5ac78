"""Averaging scores over neighbours (Wu, Chen, Yang and Yan, 2023)."""

from typing import Literal

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import method
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Fraction, Positive
from nodehone.ood.energy import energy

Isolated = Literal["keep", "shrink"]


@method("propagate", "propagate", traits=(Trait.WEIGHTED,))
def propagate(
    scores: Floats,
    graph: Graph,
    *,
    steps: Count = 2,
    self_weight: Fraction = 0.5,
    isolated: Isolated = "keep",
) -> Floats:
    """Repeat s ← α s + (1 − α) D⁻¹A s, where α is ``self_weight``. It follows any score.

    A node without neighbours keeps its score. With ``shrink`` its neighbours count as 0, as in the
    authors' code, which makes it look unusual whenever scores are negative.
    """
    mean = graph.neighbor_mean()
    keeps = (graph.degree == 0) & (isolated == "keep")
    for _ in range(steps):
        scores = self_weight * scores + (1 - self_weight) * np.where(keeps, scores, mean @ scores)
    return scores


@method("gnnsafe", "ood", traits=(Trait.WEIGHTED,))
def gnnsafe(
    raw_logits: Floats,
    graph: Graph,
    *,
    temperature: Positive = 1.0,
    steps: Count = 2,
    self_weight: Fraction = 0.5,
    isolated: Isolated = "keep",
) -> Floats:
    """GNNSafe: the same as the chain ``energy+propagate``."""
    scores = energy(raw_logits, temperature=temperature)
    return propagate(scores, graph, steps=steps, self_weight=self_weight, isolated=isolated)
