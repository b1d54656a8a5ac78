"""Tying a pipeline to a user's ids, running it on new predictions, and its guarantee there."""

from dataclasses import dataclass

import numpy as np

from nodehone.comparison import known_labels, roles
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.comparison.screening import open_nodes, screened, with_screen
from nodehone.conformal.chains import SPLIT
from nodehone.conformal.decide import MAX_ERROR
from nodehone.conformal.procedure import IGNORES_NODES, NO_GUARANTEE, READS_LABELS, Calibration
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.method import METHODS
from nodehone.core.roles import Labels
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Ints
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import ByNode, FittedChain, StoredCalibration

_NO_NODES = np.empty(0, np.int64)


def reusable(
    pipeline: Pipeline, inputs: Inputs, problem: Problem, calibration: Ints, val: Ints
) -> FittedChain:
    """``pipeline`` as it was fitted on ``inputs``. The nodes ``val`` tuned or chose it."""
    output = pipeline.apply(inputs)
    learns = any(method.learns for method in pipeline.methods)
    read = {name for method in pipeline.methods for name in declared_inputs(method.function)}
    read |= {"val"} if learns else set()
    known = {r: inputs[f"{r}_index"] for r in ("train", "val") if f"{r}_index" in inputs}
    kept = {role: nodes for role, nodes in known.items() if {role, f"{role}_index"} & read}

    return FittedChain(
        pipeline.bare(),
        classes=[problem.classes[c] for c in problem.of_column] if problem.classes else [],
        columns=problem.columns,
        feature_names=problem.feature_names if "features" in read else None,
        seed=inputs["seed"],
        directed=problem.graph is not None and problem.graph.outgoing is not None,
        unweighted=False,
        max_error=MAX_ERROR,
        calibration=_to_store(pipeline, output, problem, calibration),
        fingerprints={
            name: digest
            for name, digest in problem.fingerprints.items()
            if name in {"nodes", "predictions", *read}
        },
        labels={
            role: ByNode(problem.ids_of(n), known_labels.to_stored(problem, problem.labels[n]))
            for role, n in kept.items()
        },
        seen=problem.ids_of(np.concatenate([problem.train, val])),
        edge_hashes=known_labels.hashed_edges(problem, val if learns else _NO_NODES),
    )


def _to_store(
    pipeline: Pipeline, output: Output, problem: Problem, nodes: Ints
) -> StoredCalibration:
    """No more of the calibration ``nodes`` than the chain's procedure reads."""
    labels, traits = problem.labels[nodes], _procedure_traits(pipeline)
    scores = output.scores.of(nodes, labels) if output.set_scores else np.empty(0)
    order = np.lexsort((labels, scores)) if IGNORES_NODES in traits else slice(None)
    stored = StoredCalibration(problem.ids_of(nodes), scores[order])
    if READS_LABELS in traits or pipeline.rescores:
        stored = stored._replace(labels=known_labels.to_stored(problem, labels[order]))
    return with_screen(stored, problem, output.prediction, nodes)


def _procedure_traits(pipeline: Pipeline) -> tuple[str, ...]:
    procedures = (m for m in pipeline.methods if m.slot in ("conformal", "growth"))
    return next(procedures, METHODS.get(SPLIT)).traits


def node_table(problem: Problem, output: Output, calibration: Calibration | None) -> NodeTable:
    """The caller words the warning for too few calibration nodes."""
    with ignoring_warnings(CalibrationSizeWarning):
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
    """With ``recalibrate``, the problem's labels set the threshold anew, and some may spread."""
    problem = problem.unweighted() if chain.unweighted else problem
    changed = [k for k, old in chain.fingerprints.items() if problem.fingerprints.get(k) != old]
    seen, spreads = problem.numbers_of(chain.seen), known_labels.spreads_labels(chain)
    found, notes = [], list(problem.notes)
    if spreads:
        known_labels.check_ids(chain, problem)
    elif chain.labels and "nodes" in changed:
        found.append(
            "The chain spreads the labels that it was fitted with, by node id, and the nodes have "
            "changed. If an id now means another node, fit the chain again."
        )

    nodes = _calibrating(chain, problem, seen) if recalibrate else _NO_NODES
    further = np.setdiff1d(labelled(problem.labels), nodes) if spreads else _NO_NODES
    if new := len(np.setdiff1d(further, seen)):
        notes.append(f"The chain took in {new:,} new labels, and spread them with its own.")
    output = chain.pipeline.apply(known_labels.inputs_with_labels(chain, problem, further))
    notes += output.notes
    if output.set_scores is None:
        table = node_table(problem, output, None)
        return Reapplied(table, False, "The chain makes no sets or intervals.", found, notes)

    if recalibrate:
        calibration = output.calibration(problem.labels_of(nodes))
        screen = _to_store(chain.pipeline, output, problem, nodes)
        found += [*roles.label_warnings(problem, nodes), *roles.stopping_warnings(problem, nodes)]
    else:
        calibration, screen = _stored_calibration(chain, problem, output), chain.calibration
        nodes = problem.numbers_of(screen.ids)
    found += roles.few_calibration_warnings(calibration.size, chain.miscoverage)
    asked = open_nodes(len(problem.nodes), seen, nodes, problem.train, labelled(problem.labels))
    table = screened(node_table(problem, output, calibration), screen, asked, chain.max_error)
    holds, coverage = _guarantee(chain, changed, len(nodes) if recalibrate else 0)
    if table.decided is not None and changed and not recalibrate:
        coverage += " The bound on errors among decided nodes needs new labels too."
    return Reapplied(table, holds, coverage, found, notes)


def _guarantee(chain: FittedChain, changed: list[str], anew: int) -> tuple[bool, str]:
    """Whether it holds, and why, if ``anew`` nodes set the threshold again."""
    guarantee = f"The {100 * (1 - chain.miscoverage):g}% coverage guarantee"
    if unsafe := [
        method.name for method in chain.pipeline.methods if NO_GUARANTEE in method.traits
    ]:
        return False, f"{unsafe[0]} has no coverage guarantee."
    if anew:
        return True, (
            f"{guarantee} holds, if the labelled nodes are a random sample: the threshold was set "
            f"anew on the {anew:,} that trained, tuned and chose nothing."
        )
    if not changed:
        return True, f"{guarantee} holds: the inputs are those of the fit."
    if chain.pipeline.rescores:
        return True, (
            f"{guarantee} holds, if the graph has only grown, in a uniform order, and the model is "
            "the same: the calibration nodes were scored anew."
        )
    return False, (
        f"{guarantee} does not carry over: the threshold was set on other inputs (changed: "
        f"{', '.join(changed)}). Give `labels` for a random sample of these nodes to set it anew."
    )


def _stored_calibration(chain: FittedChain, problem: Problem, output: Output) -> Calibration:
    ids, scores, labels, *_ = chain.calibration
    if labels is not None:
        labels = known_labels.from_stored(chain, problem, labels)
    if IGNORES_NODES in _procedure_traits(chain.pipeline):  # so they need not be in this graph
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
        return _NO_NODES
    nodes = np.setdiff1d(problem.fresh, seen)
    if len(nodes) == 0:
        raise InputError(
            "Every labelled node trained the model, or tuned or chose the chain, so none can set "
            "the threshold; label other nodes, or leave `labels` out."
        )
    spreads = known_labels.spreads_labels(chain)
    return known_labels.calibrating(chain, problem, nodes) if spreads else nodes
