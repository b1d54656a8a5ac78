"""GraphLCP (arXiv:2605.08074), its ablations, a control, and our variant with a moving anchor."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from nodehone.conformal.localization.anchored import Anchored, Identity, Mixture
from nodehone.conformal.localization.densification import Threshold, densified, homophily, whitened
from nodehone.conformal.localization.gaussian import Gaussian
from nodehone.conformal.localization.pagerank import PageRank, Precision, walk_lengths
from nodehone.conformal.procedure import Procedure, procedure
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.options import options_for
from nodehone.core.roles import Labels
from nodehone.core.traits import Trait
from nodehone.core.types import Array, Count, Floats, Fraction, Positive, PositiveCount


@procedure("graphlcp")
def graphlcp(
    graph: Graph,
    embeddings: Floats,
    seed: int,
    probs: Floats | None = None,
    values: Floats | None = None,
    train: Labels | None = None,
    val: Labels | None = None,
    *,
    restart: Fraction = 0.4,
    steps: Count = 30,
    components: Count = 5,
    bandwidth: Positive = 2.0,
    threshold: Threshold = "band",
    edge_ratio: Annotated[float, Ge(1)] | None = None,
    max_edges: PositiveCount = 20_000_000,
    locality: Fraction = 1.0,
    moving: bool = False,
    precision: Precision = "auto",
    smoothed: bool = True,
) -> Procedure:
    """Densify the graph, walk from the test node to an anchor, and weigh by PageRank towards it.

    With probability at least ``restart`` the anchor is the test node. Its own weight then
    usually dominates, and its set holds every label.

    Args:
        restart: β, the walk's chance of stopping at each node. ``steps`` is its limit K.
        components: r, the principal components that are kept; 0 skips PCA.
        bandwidth: h, in standard deviations of each component.
        threshold: τ. ``adaptive`` is the paper's search for it; ``band`` goes straight to the
            top of the range of edges that this search aims at, or to ``edge_ratio`` times the
            graph's edges. The range follows from the homophily of training and validation nodes.
        max_edges: The most edges that the dense graph may have.
        locality: ρ, the kernel's share in a mixture with equal weights.
        moving: Take one step more, so that the anchor is seldom the test node.
        precision: Of the weights. ``auto`` is double up to 1,000 nodes. Unless it is ``double``,
            over 4,000 anchors have the test node's own weight estimated, to keep the time linear.
    """
    if edge_ratio is not None and threshold != "band":
        raise InputError("edge_ratio and threshold both set the number of edges; give one.")
    known = [role for role in (train, val) if role is not None]
    points = whitened(embeddings, components)
    alike = homophily(graph, known, _predicted(probs, values))
    adjacency = densified(graph, points, alike, seed, **options_for(densified, locals()))
    kernel = PageRank(adjacency, walk_lengths(restart, steps, moving=moving), precision)
    mixed = kernel if locality == 1 else Mixture(kernel, locality, graph.num_nodes)
    return Anchored(mixed, exact=precision == "double", smoothed=smoothed)


def _predicted(probs: Floats | None, values: Floats | None) -> Array:
    return np.argmax(np.asarray(probs), axis=1) if values is None else values[:, 0]


def _declare_variant(name: str, doc: str, **defaults: Any) -> None:
    variant: Any = partial(graphlcp, **defaults)
    variant.__name__, variant.__doc__ = name, doc
    procedure(name)(variant)


_declare_variant(
    "graphlcp_moving",
    "Our variant, not the paper's: the kernel P·H, whose walk always takes a first step.",
    moving=True,
)
_declare_variant(
    "graphlcp_no_pca", "The ablation that densifies by the raw embeddings.", components=0
)


@procedure("graphlcp_no_densify", traits=(Trait.WEIGHTED,))
def graphlcp_no_densify(
    graph: Graph,
    *,
    restart: Fraction = 0.4,
    steps: Count = 30,
    moving: bool = False,
    precision: Precision = "auto",
    smoothed: bool = True,
) -> Procedure:
    """The ablation that walks on the graph as it is, and so needs no embeddings."""
    kernel = PageRank(graph.adjacency(), walk_lengths(restart, steps, moving=moving), precision)
    return Anchored(kernel, exact=precision == "double", smoothed=smoothed)


@procedure("graphlcp_gaussian")
def graphlcp_gaussian(
    embeddings: Floats,
    seed: int,
    *,
    components: Count = 5,
    bandwidth: Positive = 2.0,
    smoothed: bool = True,
) -> Procedure:
    """The ablation without PageRank: anchors and weights come from the anisotropic Gaussian."""
    points = whitened(embeddings, components)
    return Gaussian(points, bandwidth, np.inf, seed, anchored=True, smoothed=smoothed)


@procedure("graph_blind")
def graph_blind(
    probs: Floats | None = None,
    values: Floats | None = None,
    *,
    restart: Fraction = 0.4,
    smoothed: bool = True,
) -> Procedure:
    """The control H = β·I + (1 − β)/N: GraphLCP's self-anchors, and nothing of the graph.

    Whatever GraphLCP gains over this is due to the graph and the embeddings.
    """
    kernel = Mixture(Identity(), restart, len(_predicted(probs, values)))
    return Anchored(kernel, smoothed=smoothed)
