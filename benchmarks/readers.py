"""Reading large inputs, beside Arrow's bare read of the same files. One thread, in CPU seconds.

python benchmarks/readers.py [products]
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

import nodehone
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given

USUAL, PRODUCTS = (100_000, 1_000_000, 10), (2_449_029, 61_859_140, 47)
INPUTS = ("predictions", "edges", "labels")


def least_time(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def ids_of(count: int, kind: str) -> np.ndarray:
    numbers = np.arange(count) + 1
    return numbers if kind == "numbers" else np.char.add("user", numbers.astype(str))


def write(folder: Path, suffix: str, kind: str, size: tuple[int, int, int]) -> None:
    (nodes, edges, classes), rng = size, np.random.default_rng(0)
    ids, truth = pa.array(ids_of(nodes, kind)), rng.integers(classes, size=nodes)
    logits = {f"logit_{c}": rng.normal(3 * (truth == c)).astype(np.float32) for c in range(classes)}
    tables = {
        "predictions": {"node": ids, **logits},
        "edges": {end: ids.take(rng.integers(nodes, size=edges)) for end in ("source", "target")},
        "labels": {"node": ids[: nodes // 10], "label": truth[: nodes // 10]},
    }
    save = pq.write_table if suffix == "parquet" else csv.write_csv
    for name, columns in tables.items():
        save(pa.table(columns), folder / f"{name}.{suffix}")


def measure(folder: Path, suffix: str, repeats: int) -> str:
    pa.set_cpu_count(1)
    paths = [folder / f"{name}.{suffix}" for name in INPUTS]
    whole = least_time(lambda: read_problem(Given(*paths)), repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    read = pq.read_table if suffix == "parquet" else csv.read_csv
    bare = least_time(lambda: list(map(read, paths)), repeats)
    return f"{bare:.2f} | {whole:.2f} | {whole / bare:.1f}× | {peak:.1f} GiB"


def time_of_sets(kind: str, count: int = 1_000_000) -> float:
    rng, ids = np.random.default_rng(0), pd.Index(ids_of(count, kind))
    order = rng.permutation(count)
    probs = pd.DataFrame(rng.dirichlet(np.ones(10), count), ids[order])
    labels = pd.Series(rng.integers(10, size=count), ids)
    return least_time(lambda: nodehone.predict_sets(probs, labels, ids[: count // 10], "tps"))


if __name__ == "__main__":
    is_large = "products" in sys.argv
    print("| Files | Ids | Arrow alone | As a problem | Ratio | Peak memory |")
    for suffix in ("parquet",) if is_large else ("csv", "parquet"):
        for kind in ("numbers", "text"):
            # A process for each step, so that the peak is the reading's own.
            fresh = {"mp_context": get_context("spawn"), "max_tasks_per_child": 1}
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, **fresh) as pool:
                pool.submit(
                    write, Path(folder), suffix, kind, PRODUCTS if is_large else USUAL
                ).result()
                found = pool.submit(measure, Path(folder), suffix, 1 if is_large else 3).result()
            print(f"| {suffix} | {kind} | {found} |", flush=True)
    if not is_large:
        numbers, text = map(time_of_sets, ("numbers", "text"))
        print(f"predict_sets on frames: {numbers:.2f} with numbers, {text:.2f} with text ids")
