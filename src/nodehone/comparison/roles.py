"""Dividing the labelled nodes, and noticing labels that cannot be trusted."""

import numpy as np
from scipy import special

from nodehone.comparison.problem import Problem
from nodehone.conformal.quantile import nodes_needed
from nodehone.core.dataset import all_but, labelled
from nodehone.core.errors import InputError
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.data.readers.table import listed
from nodehone.metrics import balanced_accuracy
from nodehone.stats.nodes import estimate

FEWEST_LABELS = 30
_FEW_LABELS = 200
TEST_SHARE = 0.3
_MOST_TEST = 20_000  # more would narrow no interval that matters
_ENOUGH_TEST = 50
_MOST_JUDGES = 20_000  # a search keeps their rows for every depth, and more would not move it
_CHANCE_RANK = 0.5  # a model may never name a rare class, and still rank it well
_SUSPECT_P = 1e-3
_SUSPECT_RANK = 0.53  # the chance that a labelled node is surer than an unlabelled one
_SUSPECT_ACCURACY = 0.99
_SUSPECT_RECALL = 0.95  # where a class is very rare, any model is that accurate


def divide(problem: Problem, seed: int) -> Split:
    """``val`` fits and chooses; ``test`` measures, and sets the thresholds.

    The division is uniformly random: one by class would void the coverage guarantee. Nodes that
    stopped the model's training are no test nodes if there are enough others.
    """
    fresh = problem.fresh
    if len(fresh) < FEWEST_LABELS:
        beside = " beside the training nodes" if len(problem.train) else ""
        raise InputError(
            f"There are {len(fresh)} labelled nodes{beside}, but tuning, choosing and measuring "
            f"need at least {FEWEST_LABELS}; label more nodes that the model has not seen."
        )
    if len(present := np.unique(problem.labels[fresh])) < 2:
        if not problem.classes:
            raise InputError(
                f"Every label is {present[0]:g}, so there is nothing to predict; check that the "
                "right column was read as the labels, or name it with `columns`."
            )
        raise InputError(
            f'Every label is "{problem.classes[present[0]]}"; label nodes of other classes too. '
            "If a label such as -1 or NA is a class, list the classes in `classes`."
        )
    nodes = derive_rng("compare", seed).permutation(fresh)
    count = min(round(TEST_SHARE * len(nodes)), _MOST_TEST)
    others = nodes[~np.isin(nodes, problem.stopped)]
    pool = others if len(others) >= min(count, _ENOUGH_TEST) else nodes
    test = np.sort(pool[-count:])
    train = np.intersect1d(problem.train, labelled(problem.labels))
    return Split(train, np.setdiff1d(fresh, test), test)


def judges_of(problem: Problem, split: Split, seed: int) -> Labels:
    """The validation nodes on which rivals are searched and compared."""
    return problem.labels_of(
        np.sort(derive_rng("judges", seed).permutation(split.val)[:_MOST_JUDGES])
    )


def stopping_warnings(problem: Problem, calibration: Ints) -> list[str]:
    if not (count := len(np.intersect1d(calibration, problem.stopped))):
        return []
    return [
        f"{count:,} of the {len(calibration):,} nodes that set the thresholds are marked as the "
        "model's validation nodes. If they stopped its training early or chose its settings, it "
        "does a little too well on them, and coverage may fall short. Label "
        f"{_ENOUGH_TEST} or more other nodes, and those take their place."
    ]


def label_warnings(problem: Problem, nodes: Ints) -> list[str]:
    """Warnings that the labelled ``nodes`` are not what a fair measurement needs."""
    if not problem.classes:
        return []
    probs, labels = problem.inputs["probs"], problem.labels[nodes]
    predicted = probs[nodes].argmax(axis=1)
    accuracy = float(np.mean(predicted == labels))
    unlabelled = all_but(len(probs), labelled(problem.labels), problem.train)
    labelled_confidence, confidence = probs[nodes].max(axis=1), probs[unlabelled].max(axis=1)
    found = []
    sign = None
    if _is_surer(labelled_confidence, confidence):
        sign = (
            f"it is surer of them ({labelled_confidence.mean():.0%} on average) than of the "
            f"unlabelled nodes ({confidence.mean():.0%})"
        )
    elif (
        accuracy >= _SUSPECT_ACCURACY and balanced_accuracy(probs[nodes], labels) >= _SUSPECT_RECALL
    ):
        sign = f"it gets {accuracy:.1%} of them right"
    if sign:
        found.append(
            f"The labelled nodes look like the model's own training nodes: {sign}. If some are, "
            "mark them with `train`; until then, neither the figures nor the coverage carry over "
            "to other nodes."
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


def _is_surer(first: Floats, second: Floats) -> bool:
    """A one-sided Mann-Whitney test, which also asks for a difference large enough to matter."""
    if len(second) == 0:
        return False
    ordered = np.sort(second)
    below = np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")
    rank = below.mean() / (2 * len(second))
    error = np.sqrt((len(first) + len(second) + 1) / (12 * len(first) * len(second)))
    return bool(rank > _SUSPECT_RANK and special.ndtr((0.5 - rank) / error) < _SUSPECT_P)
