"""Tying a pipeline to a user's ids, running it on new predictions, and its guarantee there."""

from dataclasses import dataclass

import numpy as np

from nodehone.comparison import known_labels, roles
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.comparison.screening import open_nodes, screen_of, screened
from nodehone.conformal.chains import CLASSWISE, SPLIT
from nodehone.conformal.procedure import NO_GUARANTEE, Calibration
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Ints
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import FittedChain

_NO_NODES = np.empty(0, np.int64)


def reusable(
    pipeline: Pipeline, inputs: Inputs, problem: Problem, calibration: Ints, val: Ints
) -> FittedChain:
    """``pipeline`` as it was fitted on ``inputs``. The nodes ``val`` tuned or chose it."""
    output, ids = pipeline.apply(inputs), np.array(problem.nodes.names)
    learns = any(method.learns for method in pipeline.methods)
    read = {name for method in pipeline.methods for name in declared_inputs(method.function)}
    read |= {"val"} if learns else set()
    known = {r: inputs[f"{r}_index"] for r in ("train", "val") if f"{r}_index" in inputs}
    kept = {role: nodes for role, nodes in known.items() if {role, f"{role}_index"} & read}
    if _procedures(pipeline) - {SPLIT} or (learns and len(calibration)):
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
        seen=ids[np.concatenate([problem.train, val])],
        screen=screen_of(problem, output.prediction, calibration),
        known_edges=known_labels.known_edges(problem, val if learns else _NO_NODES),
    )


def _procedures(pipeline: Pipeline) -> set[str]:
    return {method.name for method in pipeline.methods if method.slot in ("conformal", "growth")}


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
    elif chain.labels.keys() - {"calibration"} and "nodes" in changed:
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
        screen = screen_of(problem, output.prediction, nodes)
        found += [*roles.label_warnings(problem, nodes), *roles.stopping_warnings(problem, nodes)]
    else:
        calibration, screen = _stored_calibration(chain, problem, output), chain.screen
        nodes = _NO_NODES if screen is None else problem.numbers_of(screen.nodes)
    found += roles.few_calibration_warnings(calibration.size, chain.miscoverage)
    asked = open_nodes(len(problem.nodes), seen, nodes, problem.train, labelled(problem.labels))
    table = screened(node_table(problem, output, calibration), screen, asked, chain.max_error)
    holds, coverage = _guarantee(chain, changed, len(nodes) if recalibrate else 0)
    if screen is not None and changed and not recalibrate:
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
    scores = chain.calibration_scores
    if "calibration" not in chain.labels:  # split conformal reads the scores alone
        return Calibration.sorted(np.zeros(len(scores), np.int64), scores)
    known = known_labels.stored_labels(chain, "calibration", problem)
    if _procedures(chain.pipeline) <= {SPLIT, CLASSWISE}:  # they need not be in this graph
        return Calibration.sorted(np.zeros(len(scores), np.int64), scores, known.values)
    present = known.index >= 0
    if not present.any():
        raise InputError(
            "None of the chain's calibration nodes is in the predictions; give `labels` for a "
            "random sample of these nodes."
        )
    if chain.pipeline.rescores:
        return output.calibration(known[present])
    return Calibration.sorted(known.index[present], scores[present], known.values[present])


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
