"""Signs that labelled nodes trained the model. They miss much, so the user is asked."""

import numpy as np
from scipy import special

from nodehone.comparison.sample import Sample
from nodehone.comparison.survey import LEVEL, NEGLIGIBLE, Doubt
from nodehone.conformal.shift.attributes import Attribute
from nodehone.core.errors import InputError
from nodehone.core.probability import floored_log
from nodehone.core.problem import Problem

_TIMID = 0.01
_SURER = 0.03  # a lead in rank
_ANSWER = (
    "Mark the nodes that trained it with `train`. If there are none among the labels, or the "
    'predictions are out of fold, set `train` to "none".'
)
UNANSWERED = Doubt("You have not said whether any of these labels trained the model.", _ANSWER)
_TOO_RIGHT = Doubt(
    "The model is right on the labelled nodes more often than it expects, as it would be if they "
    "had trained it.",
    _ANSWER,
)
_TOO_SURE = Doubt(
    "The model is surer of the labelled nodes than of the rest, as it would be if they had "
    "trained it.",
    _ANSWER,
)


def is_answered(problem: Problem) -> bool:
    return problem.train_stated or not problem.has_model


def look_trained(sample: Sample) -> bool:
    """Whether both signs show: the predictions differ from the rest, and are too timid here.

    Either alone is common among honest labels. So is a difference that the classes' shares explain.
    """
    return (
        sample.can_compare
        and _is_timid(sample)
        and sample.imbalance_of_predictions().exceeds(LEVEL, NEGLIGIBLE)
        and sample.by_class(sample.labels.group)[1].exceeds(LEVEL, NEGLIGIBLE)
    )


def suspicion(sample: Sample) -> Doubt | None:
    """One sign is no cause to refuse. But until the user answers, it puts the figures in doubt."""
    if _is_timid(sample):
        return _TOO_RIGHT
    if Attribute("confidence") not in sample.attributes.names or not sample.can_compare:
        return None
    differ = sample.imbalance_of_predictions().exceeds(LEVEL, NEGLIGIBLE)
    return _TOO_SURE if differ and sample.lead_in(Attribute("confidence")) > _SURER else None


def refusal(sample: Sample) -> InputError:
    rows = sample.problem.prediction[sample.labels.index]
    right = np.mean(rows.argmax(axis=1) == sample.labels.values)
    return InputError(
        "Did these labels train the model? Its predictions for the labelled nodes differ from "
        f"those for the rest, and it gets more of them right ({right:.0%}) than it expects to "
        f"({rows.max(axis=1).mean():.0%}). If they did, every figure would be wrong. {_ANSWER}"
    )


def _is_timid(sample: Sample) -> bool:
    """Whether the labels ask for sharper predictions: a score test for a temperature below 1."""
    if sample.problem.target.is_values or not sample.problem.has_model:
        return False
    probs, labels = sample.problem.prediction[sample.labels.index], sample.labels.values
    logits = floored_log(probs)
    slopes = logits[np.arange(len(labels)), labels] - (probs * logits).sum(axis=1)
    error = slopes.std() / np.sqrt(len(slopes))
    return bool(slopes.mean() > -special.ndtri(_TIMID) * error)
