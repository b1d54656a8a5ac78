"""Synthetic problems that are as hard to propagate on as real ones.

Degrees follow a power law. Nodes form communities, which lie on a ring and are joined mostly to
near ones, so paths are long. A model's errors are partly shared within a community, and a class
spans several, so it pays to propagate far.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nodehone.core.types import Floats, Ints

COMMUNITY_SIZE = 100  # on average
_DEGREE_TAIL = 1.7  # the chance of a degree over d falls as d to the power −1.7
_LEAVING = 0.15  # the share of edges that lead to another community
_STRAYS = 0.15  # the share of nodes whose class is not their community's
_STRETCH = 10  # so many communities in a row have the same class
_FEATURES = 16


@dataclass(frozen=True)
class Synthetic:
    """``edges`` lists each edge once. ``order`` is a shuffle of the nodes, to draw labels from."""

    edges: Ints
    truth: Ints
    logits: Floats
    features: Floats
    order: Ints

    def save(self, folder: Path, labels: int, trained: int = 0) -> None:
        """As Parquet files. The first ``trained`` of the ``labels`` are training nodes."""
        known = self.order[:labels]
        columns = {f"class{number}": column for number, column in enumerate(self.logits.T)}
        split = {"split": np.where(np.arange(labels) < trained, "train", "")} if trained else {}
        tables = {
            "predictions": {"node": np.arange(len(self.truth)), **columns},
            "edges": {"source": self.edges[0], "target": self.edges[1]},
            "labels": {"node": known, "label": np.array([*columns])[self.truth[known]], **split},
        }
        for name, table in tables.items():
            pq.write_table(pa.table(table), folder / f"{name}.parquet")


def synthetic(nodes: int, edges: int, classes: int, seed: int = 0) -> Synthetic:
    """With exactly ``edges`` distinct edges. Node ids say nothing of a node's place."""
    rng = np.random.default_rng(seed)
    count = max(nodes // COMMUNITY_SIZE, classes)
    sizes = rng.lognormal(size=count)
    community = np.sort(rng.choice(count, nodes, p=sizes / sizes.sum()))
    community = np.unique(community, return_inverse=True)[1]
    ids = rng.permutation(nodes)
    ends = ids[_edges(community, edges, rng)]
    community = community[np.argsort(ids)]

    stretch = np.clip(count // (2 * classes), 1, _STRETCH)
    truth = (rng.permutation(count // stretch + 1) % classes)[community // stretch]
    truth = np.where(rng.random(nodes) < _STRAYS, rng.integers(classes, size=nodes), truth)
    logits = 0.8 * rng.standard_normal((nodes, classes), np.float32)
    logits += 0.6 * rng.standard_normal((count, classes), np.float32)[community]
    logits[np.arange(nodes), truth] += np.sqrt(1.6 * np.log(classes))  # right at about 60%
    features = rng.standard_normal((nodes, _FEATURES), np.float32)
    features += rng.standard_normal((classes, _FEATURES), np.float32)[truth]
    return Synthetic(ends, truth, logits, features, rng.permutation(nodes))


def _edges(community: Ints, wanted: int, rng: np.random.Generator) -> Ints:
    """Both ends are drawn in proportion to a node's weight, the second within a community."""
    nodes, count = len(community), community[-1] + 1
    weights = np.minimum(1 + rng.pareto(_DEGREE_TAIL, nodes), np.sqrt(nodes))
    stubs = np.repeat(np.arange(nodes, dtype=np.int32), np.rint(2 * weights).astype(int))
    starts = community[stubs].searchsorted(np.arange(count + 1))
    codes = np.empty(0, np.int64)
    while len(codes) < wanted:
        drawn = min(max(2 * (wanted - len(codes)), wanted // 10), 2**24)
        source = stubs[rng.integers(len(stubs), size=drawn)]
        hops = np.ceil(3 * rng.pareto(1.5, drawn)) * rng.choice([-1, 1], drawn)
        there = (community[source] + hops * (rng.random(drawn) < _LEAVING)).astype(int) % count
        target = stubs[rng.integers(starts[there], starts[there + 1])]
        low, high = np.minimum(source, target), np.maximum(source, target)
        codes = np.sort(np.append(codes, (low.astype(np.int64) * nodes + high)[low < high]))
        codes = codes[np.diff(codes, prepend=-1) > 0]
    return np.stack(np.divmod(rng.permutation(codes)[:wanted], nodes))
