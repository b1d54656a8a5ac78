"""A graph that grows from some initial nodes, node by node or edge by edge."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.types import Floats, Ints

Arrival = Literal["nodes", "edges"]


@dataclass(frozen=True, eq=False)
class Growth:
    """One order of arrival. Nodes are renumbered in that order, so each keeps its number.

    Attributes:
        nodes: Their ids in the whole graph.
        node_times, edge_times: The step at which each arrives; 0 is from the start.
        calibrated_at: The step by which the calibration nodes have arrived.
        end: The last step.
        graph: The whole graph, renumbered.
    """

    nodes: Ints
    node_times: Ints
    edges: Ints
    edge_times: Ints
    calibrated_at: int
    end: int
    graph: Graph

    def at(self, time: int) -> tuple[Ints, Graph]:
        """The ids of the nodes that are present, and their graph."""
        count = int(self.node_times.searchsorted(time, "right"))
        arrived = self.edges[:, self.edge_times <= time]
        return self.nodes[:count], self.graph.with_edges(arrived, count)

    def checkpoints(self, count: int) -> Ints:
        """Evenly spaced steps after calibration, up to the last."""
        return self.steps_at(np.linspace(0, 1, count + 1)[1:])

    def steps_at(self, shares: Floats) -> Ints:
        """The steps by which these shares of what follows calibration have arrived."""
        later = np.round(shares * (self.end - self.calibrated_at), 9)
        return self.calibrated_at + np.ceil(later).astype(np.int64)


def grow(
    graph: Graph, initial: Ints, pool: Ints, arrival: Arrival, budget: int, rng: np.random.Generator
) -> Growth:
    """Draw a uniform order of the other nodes, with their edges, or of the other edges.

    The first ``budget`` nodes of the ``pool`` calibrate, or those of the first ``budget`` edges.
    A node without edges never arrives by edge.
    """
    edges = graph.edge_index
    edges = edges[:, edges[0] < edges[1]]
    later = np.ones(graph.num_nodes, dtype=bool)
    later[initial] = False
    waiting = later if arrival == "nodes" else later[edges].any(axis=0)
    end = int(waiting.sum())
    times = np.zeros_like(waiting, dtype=np.int64)
    times[waiting] = 1 + rng.permutation(end)

    available = len(pool) if arrival == "nodes" else end
    if budget >= available:
        raise InapplicableError(
            f"Calibration takes {budget} {arrival}, but only {available} arrive, so nothing is "
            "left to test; lower `calibration_size`."
        )
    if arrival == "nodes":
        node_times, edge_times = times, times[edges].max(axis=0, initial=0)
        calibrated_at = int(np.sort(times[pool])[budget - 1])
    else:
        node_times, edge_times, calibrated_at = np.where(later, end + 1, 0), times, budget
        for ends in edges:
            np.minimum.at(node_times, ends, times)
    nodes = np.argsort(node_times, kind="stable")
    edges, whole = np.argsort(nodes)[edges], graph.subgraph(nodes)
    return Growth(nodes, node_times[nodes], edges, edge_times, calibrated_at, end, whole)
