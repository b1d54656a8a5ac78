"""Coloured BA-Shapes, after GOOD (Gui, Li, Wang and Ji, 2022) and Ying et al. (2019)."""

from pathlib import Path
from typing import Literal

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Count, Ints
from nodehone.data.shifting import shifted_split
from nodehone.data.source import Size, Source, add_source

_BASE_NODES, _LINKS, _HOUSES = 300, 5, 80
_HOUSE_CLASSES = (1, 1, 2, 2, 3)
_HOUSE_EDGES = np.array([[0, 0, 0, 1, 1, 2], [1, 3, 4, 4, 2, 3]])
_POOL_PARTS = 5
# One entry for each of the five pool parts, then validation, then test.
_PART_COLORS = (
    *((1, 0, 0, 0.5), (0, 1, 0, 0.7), (0, 0, 1, 0.3), (1, 1, 0, 0.4), (0, 1, 1, 0.6)),
    *((1, 0, 1, 1), (0, 0, 0, 0.1)),
)
_FAITHFULNESS = (0.95, 0.9, 0.85, 0.8, 0.75, 0.3, 0.0)
_CLASS_COLORS = (*_PART_COLORS[:3], (1, 1, 0, 0.2))


def load_cbas(
    downloads: Path | None = None,
    *,
    shift: Literal["covariate", "concept"] = "concept",
    seed: Count = 0,
) -> Dataset:
    """A node's class is its place in a house, or none; its four features are a colour.

    Under a covariate shift each part has a colour of its own. Under a concept shift the colour
    gives the class away in the pool, and is uniform in the test.
    """
    rng = derive_rng("cbas", seed)
    edge_index = _shapes(rng)
    labels = np.concatenate([np.zeros(_BASE_NODES, dtype=int), np.tile(_HOUSE_CLASSES, _HOUSES)])
    held = len(labels) // (10 if shift == "covariate" else 5)
    sizes = [*[(len(labels) - 2 * held) // _POOL_PARTS] * _POOL_PARTS, held, held]
    part = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    if shift == "covariate":
        features = np.array(_PART_COLORS)[part]
    else:
        faithful = rng.random(len(labels)) < np.array(_FAITHFULNESS)[part]
        uniform = rng.integers(len(_CLASS_COLORS), size=len(labels))
        features = np.array(_CLASS_COLORS)[np.where(faithful, labels, uniform)]
    pool = np.flatnonzero(part < _POOL_PARTS)
    val, test = (np.flatnonzero(part == _POOL_PARTS + later) for later in (0, 1))
    split = shifted_split(pool, part[pool], val, test, held, rng)
    return Dataset.of(features, labels, edge_index, supplied={"shifted": [split]})


def _shapes(rng: np.random.Generator) -> Ints:
    """A Barabási-Albert graph, with each house tied by its first node to another base node."""
    degree = np.zeros(_BASE_NODES)
    edges = []
    for node in range(_LINKS, _BASE_NODES):
        chances = degree[:node] / degree.sum() if node > _LINKS else None
        targets = rng.choice(node, _LINKS, replace=False, p=chances)
        degree[targets] += 1
        degree[node] = _LINKS
        edges.append(np.stack([np.full(_LINKS, node), targets]))
    firsts = _BASE_NODES + len(_HOUSE_CLASSES) * np.arange(_HOUSES)
    ties = np.stack([firsts, rng.choice(_BASE_NODES, _HOUSES, replace=False)])
    return np.hstack([*edges, *(first + _HOUSE_EDGES for first in firsts), ties])


add_source(Source("cbas", load_cbas, Size(700, 2_035, 4, 4), supplied={"shifted": 1}))
