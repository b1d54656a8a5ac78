"""Learning from labels that are no uniform sample, and so have weights."""

from dataclasses import replace

import numpy as np

from nodehone.core.roles import Labels
from nodehone.core.types import Floats


def as_sampled(labels: Labels, classes: int) -> tuple[Labels, Floats]:
    """The labels as a model should learn from them, and what sampling added to each class's logit.

    Weighing a common class up would waste most labels of a rare one. So the part of the weights
    that the class explains shifts the logits instead (King and Zeng, 2001). The weights that are
    left sum to the number of equal labels that would say as much.
    """
    if labels.weight is None or not labels.weight.sum():
        return replace(labels, weight=None), np.zeros(classes)
    weight = labels.weight / labels.weight.mean()
    sums, counts = (np.bincount(labels.values, each, classes) for each in (weight, None))
    of_class = np.divide(sums, counts, out=np.ones(classes), where=sums > 0)
    weight = weight / of_class[labels.values]
    return replace(labels, weight=weight * weight.sum() / (weight @ weight)), -np.log(of_class)


def weights_of(labels: Labels) -> Floats:
    return np.ones(len(labels)) if labels.weight is None else labels.weight


def class_counts(labels: Labels, classes: int) -> Floats:
    """How many labels each class would have in a uniform sample of this size."""
    weight = weights_of(labels)
    return np.bincount(labels.values, weight, classes) * (len(labels) / (weight.sum() or 1))
