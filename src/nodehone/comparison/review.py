"""Which nodes a person should look at first: unlabelled ones, and labels that may be wrong."""

import numpy as np

from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.target import Target
from nodehone.core.types import Bools, Floats, Ints


def urgency(probs: Floats, positive: int | None) -> Floats:
    """The probability of the positive class or, without one, that the likeliest class is wrong."""
    return 1 - probs.max(axis=1) if positive is None else probs[:, positive]


def hits_among(probs: Floats, labels: Labels, positive: int | None) -> Bools:
    """Whether a review of each labelled node would find what it looks for."""
    if positive is None:
        return probs[labels.index].argmax(axis=1) != labels.values
    return labels.values == positive


def by_urgency(nodes: Ints, scores: Floats) -> Ints:
    """Ties are broken at random, since the order of ids may follow the labels."""
    shuffled = derive_rng("review").permutation(nodes)
    return shuffled[np.argsort(-scores[shuffled], kind="stable")]


def by_doubt_in_values(nodes: Ints, moved: Floats, intervals: Floats | None) -> Ints:
    """The longest interval first. Of equally long ones, the value that the chain ``moved`` most."""
    order = by_urgency(nodes, np.abs(moved))
    if intervals is None:
        return order
    lengths = (intervals[order, 1] - intervals[order, 0]).astype(np.float32)  # rounding must tie
    return order[np.argsort(-lengths, kind="stable")]


def suspicion(prediction: Floats, labels: Labels, target: Target) -> Floats:
    """The probability of any class but the label; or the error, in root mean square errors."""
    if not target.is_values:
        return 1 - prediction[labels.index, labels.values]
    errors = np.abs(prediction[labels.index, 0] - labels.values)
    return errors / (np.sqrt(np.mean(np.square(errors))) or 1) if len(errors) else errors
