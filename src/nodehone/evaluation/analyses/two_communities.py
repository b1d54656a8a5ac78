"""The PtS paper's example of a community that propagation overwhelms, and sharpening saves."""

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.types import Fraction, Positive, PositiveCount
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import analysis
from nodehone.refinement.appnp import appnp
from nodehone.refinement.ppr_prob import ppr_prob
from nodehone.refinement.pts import pts

_SIZE = 6


@analysis("two_communities")
def two_communities(
    bench: Bench, *, steps: PositiveCount = 20, restart: Fraction = 0.1, sharpen: Positive = 4.0
) -> None:
    """The right class's probability in the less confident of two cliques, after each step.

    Each node has one neighbour in the other clique. One clique starts at 0.8 for its class, and
    the other at 0.6 for its own. The paper gives no graph, so this one is ours. It reads no data.
    """
    adjacency = np.kron(np.eye(2), np.ones((_SIZE, _SIZE))) + np.eye(2 * _SIZE, k=_SIZE)
    graph = Graph.from_edge_index(np.stack(adjacency.nonzero()), 2 * _SIZE)
    probs, depths = np.repeat([[0.8, 0.2], [0.4, 0.6]], _SIZE, axis=0), range(1, steps + 1)
    outputs = {
        "appnp": [appnp(np.log(probs), graph, restart=restart, steps=k) for k in depths],
        "ppr_prob": [ppr_prob(probs, graph, restart=restart, steps=k) for k in depths],
        "pts": [pts(probs, graph, restart=restart, steps=k, sharpen=sharpen) for k in depths],
    }
    for method, by_depth in outputs.items():
        right = [output[-1, 1] for output in (probs, *by_depth)]
        next(bench.cells()).add_curve("two_communities", [0, *depths], right, series=method)
