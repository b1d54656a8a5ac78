"""GraphLCP on a synthetic graph of ogbn-arxiv's size, against one SciPy solve for each anchor.

python benchmarks/graphlcp.py [--test-nodes 2000]

Our side is the whole of `predict_sets`: PCA, densification, walks, weights and quantiles. The
other is the solves alone, on the same dense graph. Both are timed by CPU time on one thread.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import resource
import time

import numpy as np

import nodehone
from nodehone.conformal.graphlcp import graphlcp
from nodehone.core.graph import Sparse
from nodehone.core.probability import softmax
from nodehone.core.types import Floats
from nodehone.data.sources.csbm import load_csbm

NODES, EDGES, CLASSES, HOMOPHILY = 169_343, 1_166_243, 40, 0.655
RESTART, STEPS = 0.4, 30
CALIBRATION_NODES = 1_000
TIMED_SOLVES = 8  # all solves cost the same


def power_iteration(transitions: Sparse, anchor: int) -> Floats:
    """The anchor's column of H."""
    column = np.zeros(NODES)
    column[anchor] = 1
    for _ in range(STEPS):
        column = (1 - RESTART) * (transitions @ column)
        column[anchor] += RESTART
    return column


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test-nodes", type=int, default=2_000)
    count = parser.parse_args().test_nodes

    dataset = load_csbm(
        nodes=NODES, classes=CLASSES, features=64, degree=2 * EDGES / NODES, homophily=HOMOPHILY
    )
    graph, labels, rng = dataset.graph, dataset.labels, np.random.default_rng(0)
    embeddings = (graph.symmetric() @ dataset.features).astype(np.float32)
    means = np.stack([embeddings[labels == c].mean(axis=0) for c in range(CLASSES)], axis=1)
    probs = softmax(8 * embeddings @ means)
    order = rng.permutation(NODES)
    calibration, test, train = np.split(order[: NODES // 2], np.cumsum([CALIBRATION_NODES, count]))
    given = {"edge_index": graph.edge_index, "embeddings": embeddings, "train_index": train}

    started = time.process_time()
    sets = nodehone.predict_sets(probs, labels, calibration, "graphlcp", test_index=test, **given)
    ours = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    kernel = graphlcp(graph, embeddings, 0, probs, train=dataset.labels_of(train)).kernel
    anchors = np.unique(kernel.draw(test, rng))
    started = time.process_time()
    columns = np.stack([power_iteration(kernel.transitions, a) for a in anchors[:TIMED_SOLVES]], 1)
    theirs = (time.process_time() - started) / columns.shape[1] * len(anchors)
    error = np.abs(kernel.entries(np.arange(NODES), anchors[:TIMED_SOLVES]) - columns).sum(axis=0)

    print(f"{NODES:,} nodes; {graph.num_edges:,} edges, {kernel.transitions.nnz // 2:,} once dense")
    print(f"{count:,} test nodes, {len(anchors):,} distinct anchors")
    print(f"coverage {sets[np.arange(count), labels[test]].mean():.3f}")
    print(f"nodehone {ours:.1f} s, peak memory {peak:.2f} GiB")
    print(f"SciPy {theirs:.0f} s (scaled from {columns.shape[1]} solves): {theirs / ours:.1f}×")
    print(f"largest L1 distance between the two sides' columns {error.max():.1e}")


if __name__ == "__main__":
    main()
