"""Time and peak memory of ``refine`` and ``tune`` on graphs up to the size of ogbn-products.

python benchmarks/scaling.py [--scales 0.1 0.3 1]

Each measurement has a process of its own, and its peak includes the inputs: float32 probabilities
and an int64 edge list with both directions, as PyG holds it. The full size needs about 8 GiB.
"""

import argparse
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from timing import timed

import nodehone
from nodehone.core.types import Array

NODES, EDGES, CLASSES = 2_449_029, 61_859_140, 47
# Depth changes the time and not the peak, so the searches are short and shallow. APPNP's has
# enough trials to fill the memory that a batch of them may take.
CALLS = {
    "refine pts, 10 steps": lambda data: nodehone.refine(*data[:2], "pts"),
    "tune pts, 3 trials of 2 steps": lambda data: nodehone.tune(*data, "pts", 3, steps=2),
    "tune appnp, 24 trials of 2 steps": lambda data: nodehone.tune(*data, "appnp", 24, steps=2),
}


def synthetic(scale: float) -> tuple[Array, ...]:
    """Probabilities, random edges, labels, and a fifth of the nodes for validation."""
    rng = np.random.default_rng(0)
    nodes, edges = round(scale * NODES), round(scale * EDGES)
    edge_index = np.empty((2, 2 * edges), np.int64)
    for side in range(2):
        ends = rng.integers(nodes, size=edges, dtype=np.int32)
        edge_index[side, :edges] = edge_index[1 - side, edges:] = ends
    probs = rng.random((nodes, CLASSES), dtype=np.float32)
    probs /= probs.sum(axis=1, keepdims=True)
    return probs, edge_index, rng.integers(CLASSES, size=nodes), np.arange(0, nodes, 5)


def measure(call: str, scale: float) -> tuple[float, float]:
    """CPU seconds on one thread, and peak GiB."""
    CALLS[call](synthetic(0.005))  # compiles, or loads what was compiled
    data = synthetic(scale)
    seconds, _ = timed(lambda: CALLS[call](data))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=float, nargs="+", default=[0.1, 0.3, 1])
    scales = parser.parse_args().scales
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for call in CALLS:
            print(call)
            for scale in scales:
                seconds, peak = pool.submit(measure, call, scale).result()
                print(
                    f"  {scale:4.0%} of the size: {seconds:6.1f} s, {peak:5.2f} GiB; "
                    f"scaled to the full size {seconds / scale:6.1f} s, {peak / scale:5.2f} GiB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
