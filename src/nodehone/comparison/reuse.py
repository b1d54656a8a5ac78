"""Tying a pipeline to a user's ids, running it on new predictions, and its guarantee there."""

import warnings
from dataclasses import dataclass

import numpy as np

from nodehone.comparison import roles
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.conformal.chains import SPLIT
from nodehone.conformal.procedure import NO_GUARANTEE, Calibration
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.dataset import UNLABELLED
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Ints
from nodehone.pipeline.folds import folds_of
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import FittedChain

_NO_NODES = np.empty(0, np.int64)


def reusable(
    pipeline: Pipeline, inputs: Inputs, problem: Problem, calibration: Ints, chose: Ints = _NO_NODES
) -> FittedChain:
    """``pipeline`` as it was fitted on ``inputs``. The nodes that ``chose`` it cannot calibrate."""
    output, ids = pipeline.apply(inputs), np.array(problem.nodes.names)
    read = {name for method in pipeline.methods for name in declared_inputs(method.function)}
    read |= {"val" for method in pipeline.methods if method.learns}
    known = {r: inputs[f"{r}_index"] for r in ("train", "val") if f"{r}_index" in inputs}
    kept = {role: nodes for role, nodes in known.items() if {role, f"{role}_index"} & read}
    if any(m.slot in ("conformal", "growth") and m.name != SPLIT for m in pipeline.methods):
        kept["calibration"] = calibration
    texts = np.array([*problem.classes, ""])[problem.labels] if problem.classes else problem.labels
    scored = problem.labels_of(calibration)
    return FittedChain(
        pipeline.bare(),
        classes=[problem.classes[c] for c in problem.of_column] if problem.classes else [],
        columns=problem.columns,
        seed=inputs["seed"],
        directed=problem.graph is not None and problem.graph.outgoing is not None,
        calibration_scores=(
            output.scores.of(scored.index, scored.values) if output.set_scores else np.empty(0)
        ),
        fingerprints={
            name: digest
            for name, digest in problem.fingerprints.items()
            if name in {"nodes", "predictions", *read}
        },
        labels={r: np.stack([ids[n], texts[n].astype(str)], axis=1) for r, n in kept.items()},
        seen=ids[np.concatenate([problem.train, known.get("val", _NO_NODES), chose])],
    )


def node_table(problem: Problem, output: Output, calibration: Calibration | None) -> NodeTable:
    """The caller words the warning for too few calibration nodes."""
    with warnings.catch_warnings(action="ignore", category=CalibrationSizeWarning):
        regions = None if calibration is None else output.regions(calibration)
    return NodeTable(problem, output.prediction, regions, output.ood_scores)


@dataclass(frozen=True, eq=False)
class Reapplied:
    """``coverage`` is a sentence that says whether, and why, the sets are ``guaranteed``."""

    nodes: NodeTable
    guaranteed: bool
    coverage: str
    warnings: list[str]
    notes: list[str]


def reapply(chain: FittedChain, problem: Problem, *, recalibrate: bool) -> Reapplied:
    """With ``recalibrate``, the problem's labels set the threshold anew."""
    pipeline = chain.pipeline
    output = pipeline.apply(_with_stored_labels(chain, problem))
    changed = [k for k, old in chain.fingerprints.items() if problem.fingerprints.get(k) != old]
    found = []
    if chain.labels and "nodes" in changed:
        found.append(
            "The chain spreads the labels that it was fitted with, by node id, and the nodes have "
            "changed. If an id now means another node, fit the chain again."
        )
    notes = [*problem.notes, *output.notes]
    if output.set_scores is None:
        table = node_table(problem, output, None)
        return Reapplied(table, False, "The chain makes no sets or intervals.", found, notes)

    guarantee, holds = f"The {100 * (1 - chain.miscoverage):g}% coverage guarantee", True
    if recalibrate:
        nodes = _unseen(chain, problem)
        calibration = output.calibration(problem.labels_of(nodes))
        found += roles.label_warnings(problem, nodes) if problem.classes else []
        coverage = (
            f"{guarantee} holds, if the labelled nodes are a random sample: the threshold was set "
            f"anew on the {len(nodes):,} that trained, tuned and chose nothing."
        )
    else:
        calibration = _stored_calibration(chain, problem, output)
        coverage = f"{guarantee} holds: the inputs are those of the fit."
    if changed and not recalibrate and pipeline.rescores:
        coverage = (
            f"{guarantee} holds, if the graph has only grown, in a uniform order, and the model is "
            "the same: the calibration nodes were scored anew."
        )
    elif changed and not recalibrate:
        holds, coverage = (
            False,
            (
                f"{guarantee} does not carry over: the threshold was set on other inputs (changed: "
                f"{', '.join(changed)}). Give `labels` for a random sample of these nodes to set "
                "it anew."
            ),
        )
    if unsafe := [method.name for method in pipeline.methods if NO_GUARANTEE in method.traits]:
        holds, coverage = False, f"{unsafe[0]} has no coverage guarantee."
    found += roles.few_calibration_warnings(calibration.size, chain.miscoverage)
    return Reapplied(node_table(problem, output, calibration), holds, coverage, found, notes)


def _numbers(ids: Array, problem: Problem) -> Ints:
    """-1 for a node that is no longer there."""
    return np.array([problem.nodes.number_of(text) for text in ids.tolist()], dtype=np.int64)


def _stored(chain: FittedChain, role: str, problem: Problem) -> Labels:
    rows = chain.labels.get(role, np.empty((0, 2), str))
    number = {"": UNLABELLED} | {name: c for c, name in enumerate(problem.classes)}
    values = [number[text] if problem.classes else float(text) for text in rows[:, 1].tolist()]
    return Labels(_numbers(rows[:, 0], problem), np.array(values, problem.labels.dtype))


def _with_stored_labels(chain: FittedChain, problem: Problem) -> Inputs:
    stored = {role: _stored(chain, role, problem) for role in ("train", "val")}
    train, val = (known[known.index >= 0] for known in stored.values())
    labels = problem.labels.copy()
    labels[train.index], labels[val.index] = train.values, val.values
    inputs = problem.inputs_with(labels, train.index, val.index, chain.seed)
    for role in stored.keys() & chain.labels.keys():
        if f"{role}_index" not in inputs:
            reason = "none of those nodes is in the predictions"
            inputs = inputs.without(role, f"{role}_index", reason=reason)
    # A node stays in its fold, even if others have gone.
    folds = folds_of(np.arange(len(stored["val"])))[stored["val"].index >= 0]
    return inputs.with_values(folds=folds[np.argsort(val.index)] if len(val) else None)


def _stored_calibration(chain: FittedChain, problem: Problem, output: Output) -> Calibration:
    scores = chain.calibration_scores
    if "calibration" not in chain.labels:  # split conformal reads the scores alone
        return Calibration.sorted(np.zeros(len(scores), np.int64), scores)
    known = _stored(chain, "calibration", problem)
    present = known.index >= 0
    if not present.any():
        raise InputError(
            "None of the chain's calibration nodes is in the predictions; give `labels` for a "
            "random sample of these nodes."
        )
    if chain.pipeline.rescores:
        return output.calibration(known[present])
    return Calibration.sorted(known.index[present], scores[present], known.values[present])


def _unseen(chain: FittedChain, problem: Problem) -> Ints:
    nodes = np.setdiff1d(problem.fresh, _numbers(chain.seen, problem))
    if len(nodes) == 0:
        raise InputError(
            "Every labelled node trained the model, or tuned or chose the chain, so none can set "
            "the threshold; label other nodes, or leave `labels` out."
        )
    return nodes
