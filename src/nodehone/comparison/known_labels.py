"""The labels that a fitted chain spreads, found again by node id in a graph that may have grown."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.inputs import inputs_of
from nodehone.comparison.sampling import TEST_SHARE
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng, edge_hash
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Array, Ints
from nodehone.store.fitted_chain import ByNode, FittedChain

_HASHED_EDGES = 1_000
_FEWEST_CHECKED = 10
_FEWEST_PRESENT = 0.5
_FEWEST_EDGES_LEFT = 0.25
_MOST_CONTRADICTED = 0.25
_ENOUGH_CALIBRATION = 100


def hashed_edges(problem: Problem, nodes: Ints) -> ByNode:
    """The hash of one edge each of up to 1,000 of ``nodes``.

    A context node has no id that lasts, so edges that lead to one are left out.
    """
    graph, rng = problem.graph, derive_rng("known edges")
    if graph is None:
        return ByNode([], np.empty(0, np.uint8))
    starts = rng.permutation(nodes[graph.degree[nodes] > 0])[:_HASHED_EDGES]
    ends = graph.indices[graph.indptr[starts] + rng.integers(graph.degree[starts])]
    starts, ends = starts[ends < problem.num_nodes], ends[ends < problem.num_nodes]
    hashes = map(edge_hash, problem.ids_of(starts), problem.ids_of(ends))
    return ByNode(problem.ids_of(starts), np.fromiter(hashes, np.uint8))


def to_stored(problem: Problem, labels: Array) -> Array:
    """A chain numbers the classes by the columns of the predictions that it was fitted on."""
    if not problem.classes:
        return labels
    return np.append(np.argsort(problem.layout.columns), UNLABELLED)[labels]


def from_stored(chain: FittedChain, problem: Problem, labels: Array) -> Array:
    if not problem.classes:
        return labels
    return np.array([*map(problem.classes.index, chain.classes), UNLABELLED])[labels]


def stored_labels(chain: FittedChain, role: str, problem: Problem) -> Labels:
    """A node that is no longer there has the number -1."""
    ids, values = chain.labels.get(role, ([], problem.labels.values[:0]))
    return Labels(problem.numbers_of(ids), from_stored(chain, problem, values))


def check_ids(chain: FittedChain, problem: Problem) -> None:
    """Refuse nodes whose ids no longer mean what they did, since labels would land on others."""
    val = stored_labels(chain, "val", problem)
    here = val[val.index >= 0]
    relabelled = here[np.isin(here.index, problem.labels.index)]
    contradicted = np.count_nonzero(problem.label_of_node[relabelled.index] != relabelled.values)
    checked, left = _edges_left(chain, problem)
    if len(here) < _FEWEST_PRESENT * len(val):
        sign = f"only {len(here):,} of its {len(val):,} validation nodes are in the predictions"
    elif checked >= _FEWEST_CHECKED and left < _FEWEST_EDGES_LEFT * checked:
        sign = f"only {left:,} of {checked:,} edges that those nodes had are still there"
    elif problem.classes and contradicted > max(
        _MOST_CONTRADICTED * len(relabelled), _FEWEST_CHECKED
    ):
        sign = f"`labels` gives another class to {contradicted:,} of {len(relabelled):,} of them"
    else:
        return
    raise InputError(
        f"{chain.name} spreads the labels that it was fitted with, by node id, but {sign}. So the "
        "ids seem to mean other nodes now. Give each node the id that it had, or fit the chain "
        "again on this graph."
    )


def _edges_left(chain: FittedChain, problem: Problem) -> tuple[int, int]:
    """How many hashed edges can be looked for, and how many are found; both less chance's part."""
    graph, names, (ids, hashes) = problem.graph, problem.names, chain.edge_hashes
    checked = found = chance = 0.0
    for text, node, wanted in zip(ids, problem.numbers_of(ids), hashes, strict=True):
        if graph is not None and node >= 0:
            ends = graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
            ends = ends[ends < problem.num_nodes]
            checked += 1
            found += any(edge_hash(text, names[end]) == wanted for end in ends)
            chance += 1 - (255 / 256) ** len(ends)
    return round(checked - chance), max(round(found - chance), 0)


def calibrating(chain: FittedChain, problem: Problem, unseen: Ints) -> Ints:
    """Those of the labelled nodes ``unseen`` that set the threshold, so that the rest can spread.

    Nodes that calibrated before do so again. Of the new ones 30% do, or half of a few.
    """
    again = np.intersect1d(unseen, problem.numbers_of(chain.calibration.ids))
    new = derive_rng("new labels", chain.seed).permutation(np.setdiff1d(unseen, again))
    wanted = min(-(-len(new) // 2), _ENOUGH_CALIBRATION - len(again))
    return np.union1d(again, new[: max(round(TEST_SHARE * len(new)), wanted)])


def inputs_with_labels(chain: FittedChain, problem: Problem, further: Ints) -> Inputs:
    """The stored labels, and the problem's own at ``further``, which count as training labels."""
    stored = {role: stored_labels(chain, role, problem) for role in ("train", "val")}
    train, val = (known[known.index >= 0] for known in stored.values())
    folds = chain.folds[stored["val"].index >= 0]  # a node stays in its fold if others have gone
    labels = np.full(problem.num_nodes, problem.target.unlabelled)
    labels[train.index], labels[val.index] = train.values, val.values
    labels[further] = problem.label_of_node[further]
    known, order = labelled(labels), np.argsort(val.index)
    roles = {"train": np.setdiff1d(np.append(train.index, further), val.index)}
    problem = replace(problem, labels=Labels(known, labels[known]), roles=roles)
    inputs = inputs_of(problem, val.index[order], chain.seed, folds[order])
    for role in stored.keys() & chain.labels.keys():
        if f"{role}_index" not in inputs:
            reason = "none of those nodes is in the predictions"
            inputs = inputs.without(role, f"{role}_index", reason=reason)
    return inputs
