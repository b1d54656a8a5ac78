"""Tying a pipeline to a user's ids, and running it again on new predictions."""

from dataclasses import dataclass, replace

import numpy as np

from nodehone.comparison import known_labels, label_checks
from nodehone.comparison.decisions import open_nodes, with_decisions, with_references
from nodehone.comparison.inputs import fingerprints
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.promises import carried_over, promise_of
from nodehone.conformal.chains import SPLIT
from nodehone.conformal.decide import MAX_ERROR
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.method import METHODS
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.threads import ignoring_warnings
from nodehone.core.traits import Trait
from nodehone.core.types import Ints
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import ByNode, FittedChain, StoredCalibration


def reusable(
    pipeline: Pipeline,
    inputs: Inputs,
    problem: Problem,
    calibration: Ints,
    val: Ints,
    max_error: float = MAX_ERROR,
    unweighted: bool = False,
) -> FittedChain:
    """``pipeline`` as it was fitted on ``inputs``. The nodes ``val`` tuned or chose it."""
    problem = problem.unweighted() if unweighted else problem
    read = {name for method in pipeline.methods for name in declared_inputs(method.function)}
    read |= {"val"} if pipeline.learns else set()
    known = {r: inputs[f"{r}_index"] for r in ("train", "val") if f"{r}_index" in inputs}
    labels = {
        role: ByNode(
            problem.ids_of(nodes), known_labels.to_stored(problem, problem.label_of_node[nodes])
        )
        for role, nodes in known.items()
        if {role, f"{role}_index"} & read
    }
    return FittedChain(
        pipeline.bare(),
        classes=[problem.classes[c] for c in problem.layout.columns] if problem.classes else [],
        columns=problem.layout.headings,
        feature_names=problem.feature_names if "features" in read else None,
        input_schema=dict(problem.schema),
        seed=inputs["seed"],
        directed=problem.graph is not None and problem.graph.outgoing is not None,
        unweighted=unweighted,
        max_error=max_error,
        promise=promise_of(pipeline, problem.target, len(calibration)),
        calibration=_to_store(pipeline, pipeline.apply(inputs), problem, calibration),
        fingerprints=fingerprints(problem, read),
        labels=labels,
        folds=inputs["folds"] if "val" in labels else NO_NODES,
        seen=problem.ids_of(np.concatenate([problem.role("train"), val])),
        edge_hashes=known_labels.hashed_edges(problem, val if pipeline.learns else NO_NODES),
    )


def _to_store(
    pipeline: Pipeline, output: Output, problem: Problem, nodes: Ints
) -> StoredCalibration:
    """No more of the calibration ``nodes`` than the chain's procedure reads."""
    labels, traits = problem.labels_of(nodes), _procedure_traits(pipeline)
    scores = output.scores.of(nodes, labels.values) if output.set_scores else np.empty(0)
    order = np.lexsort((labels.values, scores)) if Trait.IGNORES_NODES in traits else slice(None)
    stored = StoredCalibration(problem.ids_of(nodes), scores[order])
    if Trait.READS_LABELS in traits or pipeline.rescores:
        stored = stored._replace(labels=known_labels.to_stored(problem, labels.values[order]))
    return with_references(stored, problem, output.prediction, labels)


def _procedure_traits(pipeline: Pipeline) -> tuple[str, ...]:
    procedures = (m for m in pipeline.methods if m.slot in ("conformal", "growth"))
    return next(procedures, METHODS.get(SPLIT)).traits


def node_table(
    problem: Problem, output: Output, calibration: Calibration, chain: FittedChain, asked: Ints
) -> NodeTable:
    """With sets and decisions. The caller words the warning for too few calibration nodes."""
    with ignoring_warnings(CalibrationSizeWarning):
        nodes = NodeTable(problem, output.prediction, chain.promise, output.regions(calibration))
    return with_decisions(nodes, chain.calibration, asked, chain.max_error)


@dataclass(frozen=True, eq=False)
class Reapplied:
    nodes: NodeTable
    warnings: list[str]
    notes: list[str]


def reapply(chain: FittedChain, problem: Problem, *, recalibrate: bool) -> Reapplied:
    """With ``recalibrate``, the problem's labels set the threshold anew, and some may spread."""
    problem, pipeline = problem.unweighted() if chain.unweighted else problem, chain.pipeline
    now = fingerprints(problem, set(chain.fingerprints))
    changed = [name for name, old in chain.fingerprints.items() if now.get(name) != old]
    seen, warnings, notes = problem.numbers_of(chain.seen), [*problem.warnings], [*problem.notes]
    if pipeline.learns:
        known_labels.check_ids(chain, problem)
    elif chain.labels and "nodes" in changed:
        warnings.append(
            "The chain spreads the labels that it was fitted with, by node id, and the nodes have "
            "changed. If an id now means another node, fit the chain again."
        )
    nodes = _calibrating(chain, problem, seen) if recalibrate else NO_NODES
    further = np.setdiff1d(problem.labels.index, nodes) if pipeline.learns else NO_NODES
    if new := len(np.setdiff1d(further, seen)):
        notes.append(f"The chain took in {new:,} new labels, and spread them with its own.")
    output = pipeline.apply(known_labels.inputs_with_labels(chain, problem, further))
    notes += output.notes
    if output.set_scores is None:
        table = NodeTable(problem, output.prediction, chain.promise, ood_scores=output.ood_scores)
        return Reapplied(table, warnings, notes)

    if recalibrate:
        labels = problem.labels_of(nodes)
        calibration = output.calibration(labels)
        promise = promise_of(pipeline, problem.target, len(nodes), anew=True)
        chain = replace(
            chain, promise=promise, calibration=_to_store(pipeline, output, problem, nodes)
        )
        warnings += label_checks.label_warnings(problem, labels)
        warnings += label_checks.stopping_warnings(problem, nodes)
    else:
        calibration = _stored_calibration(chain, problem, output)
        chain = replace(chain, promise=carried_over(chain, changed))
    warnings += label_checks.few_calibration_warnings(calibration.size, chain.miscoverage)
    asked = open_nodes(problem, seen, problem.numbers_of(chain.calibration.ids))
    return Reapplied(node_table(problem, output, calibration, chain, asked), warnings, notes)


def _stored_calibration(chain: FittedChain, problem: Problem, output: Output) -> Calibration:
    ids, scores, labels, *_ = chain.calibration
    if labels is not None:
        labels = known_labels.from_stored(chain, problem, labels)
    if Trait.IGNORES_NODES in _procedure_traits(chain.pipeline):  # they need not be in this graph
        return Calibration.sorted(np.zeros(len(scores), np.int64), scores, labels)
    nodes = problem.numbers_of(ids)
    present = nodes >= 0
    if not present.any():
        raise InputError(
            "None of the chain's calibration nodes is in the predictions; give `labels` for a "
            "random sample of these nodes."
        )
    if labels is None:
        return Calibration.sorted(nodes[present], scores[present])
    if chain.pipeline.rescores:
        return output.calibration(Labels(nodes, labels)[present])
    return Calibration.sorted(nodes[present], scores[present], labels[present])


def _calibrating(chain: FittedChain, problem: Problem, seen: Ints) -> Ints:
    if not chain.calibration_nodes:
        return NO_NODES
    nodes = np.setdiff1d(problem.unseen.index, seen)
    if len(nodes) == 0:
        raise InputError(
            "Every labelled node trained the model, or tuned or chose the chain, so none can set "
            "the threshold; label other nodes, or leave `labels` out."
        )
    return known_labels.calibrating(chain, problem, nodes) if chain.pipeline.learns else nodes
