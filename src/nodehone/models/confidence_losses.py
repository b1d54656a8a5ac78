"""Losses that train a network to be more confident than cross-entropy leaves it."""

from torch import Tensor, nn


def adaptive_smoothing_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy against (1 − ε)·y + ε/C, where ε is ``smoothing`` and is mostly negative.

    That has no lower bound, so 1e-9 is added to each probability, as in SCAR's code.
    """
    classes = logits.shape[1]
    targets = (1 - smoothing) * nn.functional.one_hot(labels, classes) + smoothing / classes
    return -(targets * (logits.softmax(dim=1) + 1e-9).log()).sum(dim=1).mean()


def graph_calibration_loss(logits: Tensor, labels: Tensor, strength: float) -> Tensor:
    """The mean of −(1 + γ·p_y) ln p_y, where γ is ``strength``."""
    losses = nn.functional.cross_entropy(logits, labels, reduction="none")
    return ((1 + strength * (-losses).exp()) * losses).mean()
