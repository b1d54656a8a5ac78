"""A part of a large graph that keeps most of its nodes' edges, as a comparison of its own."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.setup import Setup
from nodehone.core.graph import Graph
from nodehone.core.problem import Layout
from nodehone.core.roles import NO_NODES, Labels, Split
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Ints
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Recurrence, Setting
from nodehone.pipeline.periods import Periods

_NODES_A_SEED = 200
_WALK = Setting.restarting(0.1, steps=8)


def nodes_for(wanted: float, candidates: int, graph: Graph) -> int:
    """About how many :func:`clustered_nodes` hold so many of the candidates, seeds included."""
    return int(wanted / (candidates / graph.num_nodes + 1 / _NODES_A_SEED))


def clustered_nodes(graph: Graph, candidates: Ints, count: int, seed: int) -> Ints:
    """Up to ``count`` nodes, ascending, in clusters around some of the ``candidates``.

    They have the highest personalised PageRank for their degree, which cuts few edges (Andersen,
    Chung and Lang, 2006). Where the walks reach too few nodes, more of them are started.
    """
    order, root = derive_rng("part", seed).permutation(candidates), np.sqrt(graph.degree + 1)
    seeds = max(count // _NODES_A_SEED, 1)
    while True:
        anchor = np.zeros((graph.num_nodes, 1))
        anchor[order[:seeds], 0] = 1 / root[order[:seeds]]
        nearness = propagate(graph.unweighted(), anchor, Recurrence(), _WALK)[:, 0] / root
        reached = np.flatnonzero(nearness)
        if len(reached) >= count or seeds >= len(order):
            return np.sort(reached[np.argsort(-nearness[reached], kind="stable")[:count]])
        seeds *= 4


def restricted(setup: Setup, nodes: Ints) -> Setup:
    """On the subgraph of the ascending ``nodes``. It has no labels of test nodes."""
    problem, sampling = setup.problem, setup.sampling
    assert problem.graph is not None
    rows = nodes[nodes < problem.num_nodes]  # the others are context nodes

    def inside(index: Ints) -> Ints:
        return rows.searchsorted(index[np.isin(index, rows)])

    def renumbered(labels: Labels) -> Labels:
        return replace(labels[np.isin(labels.index, rows)], index=inside(labels.index))

    features = problem.features
    problem = replace(
        problem,
        output=problem.output[rows],
        labels=renumbered(problem.labels[~np.isin(problem.labels.index, setup.split.test)]),
        layout=Layout(np.arange(len(rows)), problem.layout.columns),
        graph=problem.graph.subgraph(nodes),
        features=None if features is None else features[nodes[nodes < features.shape[0]]],
        roles={role: inside(index) for role, index in problem.roles.items()},
        readouts={},
        ids=None,
        _converted={},
    )
    sampling = replace(
        sampling,
        test=NO_NODES,
        weighted=[],  # the problem's labels have their weights by now
        spread_only=inside(sampling.spread_only),
        judges=(sampling.judges and renumbered(sampling.judges)) or None,
        periods=sampling.periods and Periods(*(each[rows] for each in sampling.periods)),
        unlike=None if sampling.unlike is None else sampling.unlike[rows],
    )
    split = Split(inside(setup.split.train), inside(setup.split.val), NO_NODES)
    return replace(setup, problem=problem, sampling=sampling, split=split)
