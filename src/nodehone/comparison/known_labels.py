"""The labels that a fitted chain spreads, found again by node id in a graph that may have grown."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.inputs import inputs_of
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng, edge_hash
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Array, Ints
from nodehone.pipeline.periods import NEVER, Periods
from nodehone.store.fitted_chain import ByNode, FittedChain

_HASHED_EDGES = 1_000
_FEWEST_CHECKED = 10
_FEWEST_PRESENT = 0.5
_FEWEST_EDGES_LEFT = 0.25
_MOST_CONTRADICTED = 0.25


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


def roles_in(chain: FittedChain, problem: Problem) -> dict[str, Ints]:
    """The nodes here whose labels trained the model or are spread, and those that chose."""
    parts = np.split(problem.numbers_of(chain.seen), [chain.trained])
    return {role: nodes[nodes >= 0] for role, nodes in zip(("train", "val"), parts, strict=True)}


def taking_in(chain: FittedChain, problem: Problem, spread: Ints) -> FittedChain:
    """With the problem's labels at ``spread``, as training labels, and its training nodes.

    A node that the chain knows keeps its role, and takes the new label.
    """
    seen = problem.numbers_of(chain.seen)
    new = np.setdiff1d(np.append(spread, problem.role("train")), seen)
    if (periods := chain.periods) is not None:  # they come after the validation labels
        latest = np.full((2, len(new)), periods[0, chain.trained :].max(initial=0) + 1)
        periods = np.hstack([latest, periods])
    ids = [*problem.ids_of(new), *chain.seen]
    chain = replace(chain, seen=ids, trained=chain.trained + len(new), periods=periods)
    if not len(spread):
        return chain
    labels, given = dict(chain.labels), to_stored(problem, problem.label_of_node)
    ids, values = labels.setdefault("train", ByNode([], given[:0]))
    numbers = {role: problem.numbers_of(each.ids) for role, each in labels.items()}
    added = np.setdiff1d(spread, np.concatenate(list(numbers.values())))
    labels["train"] = ByNode([*ids, *problem.ids_of(added)], np.append(values, given[added]))
    numbers["train"] = np.append(numbers["train"], added)
    for role, nodes in numbers.items():
        values = np.where(np.isin(nodes, spread), given[nodes], labels[role].values)
        labels[role] = labels[role]._replace(values=values)
    hashes = hashed_edges(problem, roles_in(chain, problem)["val"])
    return replace(chain, labels=labels, edge_hashes=hashes)


def with_stored(chain: FittedChain, problem: Problem, *, alone: bool = False) -> Problem:
    """``problem`` with the labels that the chain spreads, beside its own or ``alone``."""
    labels = np.full(problem.num_nodes, problem.target.unlabelled)
    for known in (stored_labels(chain, role, problem) for role in chain.labels):
        labels[known.index[known.index >= 0]] = known.values[known.index >= 0]
    if not alone:
        labels[problem.labels.index] = problem.labels.values
    known_nodes = labelled(labels)
    return replace(problem, labels=Labels(known_nodes, labels[known_nodes]))


def inputs_with_labels(chain: FittedChain, problem: Problem) -> Inputs:
    """With the stored labels in their roles, folds and periods, and no others."""
    train, val = (stored_labels(chain, role, problem).index for role in ("train", "val"))
    folds, val = (
        chain.folds[val >= 0],
        val[val >= 0],
    )  # a node stays in its fold if others have gone
    order = np.argsort(val)
    known = replace(
        with_stored(chain, problem, alone=True), roles={"train": np.setdiff1d(train, -1)}
    )
    inputs = inputs_of(known, val[order], chain.seed, folds[order])
    for role in chain.labels:
        if f"{role}_index" not in inputs:
            reason = "none of those nodes is in the predictions"
            inputs = inputs.without(role, f"{role}_index", reason=reason)
    if chain.periods is None:
        return inputs
    seen = problem.numbers_of(chain.seen)
    periods = np.repeat([[chain.periods[0].max(initial=0) + 1], [NEVER]], problem.num_nodes, axis=1)
    periods[:, seen[seen >= 0]] = chain.periods[:, seen >= 0]
    return inputs.with_values(periods=Periods(*periods))
