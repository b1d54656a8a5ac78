"""Scores for predictions. Each takes NumPy arrays or tensors and returns a float."""

from nodehone.metrics.classification import accuracy, brier, nll

__all__ = ["accuracy", "brier", "nll"]
