"""Scores for backbones that give a distribution of logits, not just one."""

import numpy as np

from nodehone.core.method import method
from nodehone.core.probability import softmax
from nodehone.core.types import Floats
from nodehone.ood.confidence import entropy


@method("mutual_information", "ood")
def mutual_information(samples: Floats, sample_weights: Floats | None = None) -> Floats:
    """H(Σ_s μ_s p_s) − Σ_s μ_s H(p_s), over logits [S, N, C]. It is 0 where all samples agree."""
    weights = np.ones(len(samples)) if sample_weights is None else sample_weights.astype(np.float64)
    weights = weights / weights.sum()
    probs = softmax(samples)
    information = entropy(np.tensordot(weights, probs, axes=1)) - weights @ entropy(probs)
    # Rounding alone must not rank the nodes on which the samples agree.
    return np.where((samples == samples[0]).all(axis=(0, 2)), 0, np.maximum(information, 0))


@method("chaos_energy", "ood")
def by_chaos_energy(chaos_energy: Floats) -> Floats:
    """DSS-GNN's Σ_{n ≥ 1} ‖Z_n‖², the total variance of a node's logits. It is 0 at order 0."""
    return chaos_energy.astype(np.float64)


@method("anchor_spread", "ood")
def by_anchor_spread(anchor_spread: Floats) -> Floats:
    """G-ΔUQ's uncertainty: the deviation of sigmoid(z) across anchors, averaged over classes."""
    return anchor_spread.astype(np.float64)
