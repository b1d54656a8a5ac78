"""Tying a pipeline to a user's ids, so that it can run again on new predictions."""

from dataclasses import replace

import numpy as np

from nodehone.comparison import known_labels
from nodehone.comparison.decisions import with_references
from nodehone.comparison.drift import profiles
from nodehone.comparison.inputs import fingerprints
from nodehone.comparison.promises import promise_of
from nodehone.comparison.sampling import Sampling
from nodehone.conformal.chains import procedure_traits
from nodehone.conformal.decide import MAX_ERROR
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES
from nodehone.core.traits import Trait
from nodehone.core.types import Ints
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.store.fitted_chain import ByNode, FittedChain, StoredCalibration


def reusable(
    pipeline: Pipeline,
    inputs: Inputs,
    problem: Problem,
    sampling: Sampling,
    val: Ints,
    max_error: float = MAX_ERROR,
    unweighted: bool = False,
) -> FittedChain:
    """``pipeline`` as it was fitted on ``inputs``. The nodes ``val`` tuned or chose it."""
    problem = problem.unweighted() if unweighted else problem
    read = {name for method in pipeline.methods for name in declared_inputs(method.function)}
    read |= {"val"} if pipeline.learns else set()
    read |= sampling.overlap.reads if sampling.overlap else set()
    known = {r: inputs[f"{r}_index"] for r in ("train", "val") if f"{r}_index" in inputs}
    labels = {
        role: ByNode(
            problem.ids_of(nodes), known_labels.to_stored(problem, problem.label_of_node[nodes])
        )
        for role, nodes in known.items()
        if {role, f"{role}_index"} & read
    }
    seen, output = np.concatenate([problem.role("train"), val]), pipeline.apply(inputs)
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
        promise=promise_of(pipeline, problem, sampling),
        calibration=_to_store(pipeline, output, problem, sampling.test),
        fingerprints=fingerprints(problem, read),
        profiles=profiles(problem, read),
        labels=labels,
        folds=inputs["folds"] if "val" in labels else NO_NODES,
        seen=problem.ids_of(seen),
        trained=len(seen) - len(val),
        periods=None if sampling.periods is None else np.stack(sampling.periods)[:, seen],
        refined_overlap=sampling.overlap,
        promised_overlap=sampling.overlap,
        edge_hashes=known_labels.hashed_edges(problem, val if pipeline.learns else NO_NODES),
    )


def recalibrated(
    chain: FittedChain, output: Output, problem: Problem, sampling: Sampling
) -> FittedChain:
    """With the thresholds that the test nodes of ``sampling`` set, on the inputs of ``problem``."""
    read = {*chain.fingerprints, *(sampling.overlap.reads if sampling.overlap else ())}
    return replace(
        chain,
        promise=promise_of(chain.pipeline, problem, sampling, anew=True),
        calibration=_to_store(chain.pipeline, output, problem, sampling.test),
        fingerprints=fingerprints(problem, read),
        profiles=profiles(problem, read),
        promised_overlap=sampling.overlap,
        sets_hold_prediction=True,
    )


def _to_store(
    pipeline: Pipeline, output: Output, problem: Problem, nodes: Ints
) -> StoredCalibration:
    """No more of the calibration ``nodes`` than the chain's procedure reads."""
    labels, traits = problem.labels_of(nodes), procedure_traits(pipeline.methods)
    scores = output.scores.of(nodes, labels.values) if output.set_scores else np.empty(0)
    if Trait.IGNORES_NODES in traits:
        order = np.lexsort((labels.values, scores))
        labels, scores = labels[order], scores[order]
    stored = StoredCalibration(problem.ids_of(nodes), scores)
    if Trait.READS_LABELS in traits or pipeline.rescores:
        stored = stored._replace(labels=known_labels.to_stored(problem, labels.values))
    return with_references(stored, problem, output.prediction, labels)
