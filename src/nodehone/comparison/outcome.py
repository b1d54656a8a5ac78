"""From a chain's output to each node's set, promise and decision, which agree with each other."""

from dataclasses import replace

import numpy as np

from nodehone.comparison import decisions
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.regions import regions_from, without_limits
from nodehone.comparison.sample import attributes_of, open_nodes
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.shift.density_ratio import Overlap
from nodehone.core.errors import InputError
from nodehone.core.problem import Problem
from nodehone.core.types import Bools, Ints
from nodehone.pipeline.output import Output
from nodehone.store.fitted_chain import FittedChain


def unlike_nodes(overlap: Overlap | None, problem: Problem, seen: Ints) -> Bools | None:
    """The nodes that are unlike every labelled one. None of the nodes ``seen`` is."""
    if overlap is None:
        return None
    attributes = attributes_of(problem)
    if lacking := set(overlap.ratio.attributes) - set(attributes.names):
        name = "features" if any(each.kind == "feature" for each in lacking) else "edges"
        raise InputError(
            f"The chain tells by the `{name}` which nodes are unlike its labelled ones; give "
            "those that it was fitted with."
        )
    unlike = overlap.unlike(attributes, np.arange(problem.num_nodes))
    unlike[seen] = False
    return unlike


def hold_predictions(nodes: NodeTable) -> None:
    """Put the predictions that a cost has changed into the sets, beside the likeliest class.

    Such a set has two classes, so the node is not decided, and the bound on errors still holds.
    """
    if nodes.policy.cost is not None and nodes.regions is not None:
        nodes.regions[np.arange(len(nodes.regions)), nodes.predicted] = True


def without_sets(
    problem: Problem, output: Output, chain: FittedChain, roles: dict[str, Ints]
) -> NodeTable:
    """:func:`outcome_of` a chain that has no conformal score."""
    return NodeTable(
        problem,
        output.prediction,
        chain.promise,
        ood_scores=output.ood_scores,
        roles=roles,
        to_score=open_nodes(problem, *roles.values()),
        policy=chain.policy,
    )


def outcome_of(
    problem: Problem,
    output: Output,
    calibration: Calibration,
    chain: FittedChain,
    roles: dict[str, Ints],
    unlike: Bools | None,
) -> NodeTable:
    """``roles`` are the nodes whose labels the chain has used. ``unlike`` ones get no promise."""
    promise, stored, probs = chain.promise, chain.calibration, output.prediction
    is_old = not chain.sets_hold_prediction and chain.policy.cost is None
    regions = regions_from(output, calibration, with_prediction=not is_old)
    to_score = open_nodes(problem, *roles.values())
    is_like = np.zeros(problem.num_nodes, bool)
    is_like[to_score] = True
    if unlike is not None:
        regions, is_like = without_limits(regions, unlike), is_like & ~unlike
    promised = is_like & promise.coverage
    nodes = NodeTable(
        problem, probs, promise, regions, None, roles, to_score, promised, policy=chain.policy
    )
    hold_predictions(nodes)
    if stored.mistakes is None:
        return nodes
    confidence = probs.max(axis=1) if is_old else decisions.confidence_if_alone(probs, regions)
    asked = confidence[is_like] if is_like.any() else confidence
    least = decisions.decision_threshold(stored, asked, chain.max_error)
    sure = (confidence >= least) & promise.error_bound
    decided = sure if is_old else sure & promised
    return replace(nodes, sure=sure, decided=decided, unusual=decisions.unusual(stored, problem))
