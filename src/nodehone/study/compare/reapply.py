"""Running a fitted chain on new predictions, and saying what becomes of its guarantee."""

from dataclasses import dataclass

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.core.roles import Labels
from nodehone.core.types import Ints
from nodehone.store.fitted_chain import FittedChain
from nodehone.study.compare import roles
from nodehone.study.compare.contest import class_scores
from nodehone.study.compare.problem import Problem
from nodehone.study.compare.verdicts import Verdicts, threshold_on
from nodehone.tuning.fitting import advance


@dataclass(frozen=True, eq=False)
class Reapplied:
    """``coverage`` is a sentence that says whether, and why, the sets are ``guaranteed``."""

    verdicts: Verdicts
    guaranteed: bool
    coverage: str
    warnings: list[str]


def reapply(chain: FittedChain, problem: Problem, *, recalibrate: bool) -> Reapplied:
    """With ``recalibrate``, the problem's labels set the threshold anew."""
    if missing := [name for name, _ in chain.steps if name not in METHODS.entries()]:
        raise InputError(f'The chain uses the method "{missing[0]}"; name its file in `plugins`.')
    inputs = _with_stored_labels(problem.inputs.with_values(seed=chain.seed), chain, problem)
    *steps, (score, score_params) = chain.steps
    for name, params in steps:
        inputs = advance(METHODS.get(name), inputs, params)
    scores = class_scores(METHODS.get(score), inputs, score_params, chain.miscoverage)

    changed = [
        k for k, digest in chain.fingerprints.items() if problem.fingerprints.get(k) != digest
    ]
    warnings = []
    if chain.labels and "nodes" in changed:
        warnings.append(
            "The chain spreads the labels that it was fitted with, by node id, and the nodes have "
            "changed. If an id now means another node, run `compare` again."
        )
    threshold, target = chain.threshold, f"{100 * (1 - chain.miscoverage):g}%"
    if recalibrate:
        nodes = _unspent(chain, problem)
        threshold = threshold_on(nodes, scores, problem, chain.miscoverage)
        warnings += roles.doubts(problem, nodes)
        warnings += roles.calibration_shortage(len(nodes), chain.miscoverage)
        coverage = (
            f"The {target} coverage guarantee holds, if the labelled nodes are a random sample: "
            f"the threshold was set anew on the {len(nodes):,} that trained, tuned and chose "
            "nothing."
        )
    elif changed:
        coverage = (
            f"The {target} coverage guarantee does not carry over: the threshold was set on other "
            f"inputs (changed: {', '.join(changed)}). Give `labels` for a random sample of these "
            "nodes to set it anew."
        )
    else:
        coverage = f"The {target} coverage guarantee holds: the inputs are those of the fit."
    verdicts = Verdicts(problem, inputs["probs"], scores <= threshold)
    return Reapplied(verdicts, recalibrate or not changed, coverage, warnings)


def _numbers(ids: list[str], problem: Problem) -> Ints:
    return np.array([problem.nodes.number_of(text) for text in ids], dtype=np.int64)


def _with_stored_labels(inputs: Inputs, chain: FittedChain, problem: Problem) -> Inputs:
    for role, rows in chain.labels.items():
        nodes = _numbers(rows[:, 0].tolist(), problem)
        classes = np.array([problem.classes.index(name) for name in rows[:, 1].tolist()])
        labels, index = Labels(nodes[nodes >= 0], classes[nodes >= 0]), f"{role}_index"
        if len(labels):
            inputs = inputs.with_values(**{role: labels, index: labels.index})
        else:
            inputs = inputs.without(role, index, reason="none of those nodes is in the predictions")
    return inputs


def _unspent(chain: FittedChain, problem: Problem) -> Ints:
    nodes = np.setdiff1d(problem.fresh, _numbers(chain.spent.tolist(), problem))
    if len(nodes) == 0:
        raise InputError(
            "Every labelled node trained the model, or tuned or chose the chain, so none can set "
            "the threshold; label other nodes, or leave `labels` out."
        )
    return nodes
