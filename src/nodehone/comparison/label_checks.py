"""Refusing labels that cannot support a comparison, and warning of those that look wrong."""

import numpy as np

from nodehone.comparison.division import ENOUGH_TEST
from nodehone.conformal.quantile import nodes_needed
from nodehone.core.errors import InputError, listed
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Ints
from nodehone.metrics import balanced_accuracy
from nodehone.stats.nodes import estimate

FEWEST_LABELS = 30
_FEW_LABELS = 200
_CHANCE_RANK = 0.5  # a model may never name a rare class, and still rank it well
_SUSPECT_ACCURACY = 0.99
_SUSPECT_RECALL = 0.95  # where a class is very rare, any model is that accurate


def check_labels(problem: Problem) -> None:
    unseen = problem.unseen
    if len(unseen) < FEWEST_LABELS:
        beside = " beside the training nodes" if len(problem.role("train")) else ""
        raise InputError(
            f"There are {len(unseen)} labelled nodes{beside}, but tuning, choosing and measuring "
            f"need at least {FEWEST_LABELS}; label more nodes that the model has not seen."
        )
    if len(present := np.unique(unseen.values)) < 2:
        if problem.target.is_values:
            raise InputError(
                f"Every label is {present[0]:g}, so there is nothing to predict; check that the "
                "right column was read as the labels, or name it with `columns`."
            )
        raise InputError(
            f'Every label is "{problem.classes[present[0]]}"; label nodes of other classes too. '
            "If a label such as -1 or NA is a class, list the classes in `classes`."
        )


def stopping_warnings(problem: Problem, calibration: Ints) -> list[str]:
    if not (count := len(np.intersect1d(calibration, problem.role("stopped")))):
        return []
    return [
        f"{count:,} of the {len(calibration):,} nodes that set the thresholds are marked as the "
        "model's validation nodes. If they stopped its training early or chose its settings, it "
        "does a little too well on them, and coverage may fall short. Label "
        f"{ENOUGH_TEST} or more other nodes, and those take their place."
    ]


def label_warnings(problem: Problem, known: Labels) -> list[str]:
    """Warnings that the labels ``known`` are not what a fair measurement needs."""
    if problem.target.is_values or not problem.has_model:
        return []
    probs, nodes, labels = problem.prediction, known.index, known.values
    predicted = probs[nodes].argmax(axis=1)
    accuracy = float(np.mean(predicted == labels))
    found = []
    if accuracy >= _SUSPECT_ACCURACY and balanced_accuracy(probs[nodes], labels) >= _SUSPECT_RECALL:
        found.append(
            f"The labelled nodes look like the model's own training nodes: it gets {accuracy:.1%} "
            "of them right. If some are, mark them with `train`; until then, neither the figures "
            "nor the coverage carry over to other nodes."
        )
    shares = [np.bincount(c, minlength=probs.shape[1]) / len(nodes) for c in (predicted, labels)]
    chance = float(shares[0] @ shares[1])
    ranks_well = estimate("roc_auc", probs[nodes], labels)[1] > _CHANCE_RANK
    if accuracy <= chance + 2 * np.sqrt(chance * (1 - chance) / len(nodes)) and not ranks_well:
        found.append(
            f"The predictions match the labels no better than chance ({accuracy:.0%}); check "
            "that the files number their nodes and classes alike."
        )
    if unseen := [problem.classes[c] for c in np.flatnonzero(shares[1] == 0)]:
        found.append(
            f"No labelled node is of the class {listed(unseen, 5)}. If that column of the "
            "predictions is no class, name those that are in `classes`."
        )
    return found


def few_labels_warnings(count: int) -> list[str]:
    if count >= _FEW_LABELS:
        return []
    return [f"With {count} labels only a large gain can be told from chance; label more nodes."]


def few_calibration_warnings(count: int, miscoverage: float) -> list[str]:
    if count >= (needed := nodes_needed(miscoverage)):
        return []
    return [
        f"Every set is full, and every interval infinite: a miscoverage of {miscoverage:g} needs "
        f"{needed} nodes to set the threshold, and there are {count}. Label more nodes, or raise "
        "`miscoverage`."
    ]
