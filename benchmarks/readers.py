"""Reading large text files, beside Arrow's bare parse of them. One thread, in CPU seconds.

python benchmarks/readers.py
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from nodehone.data.readers.edges import load_edges
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.sources import Given

NODES, EDGES, CLASSES = 100_000, 1_000_000, 10


def least_time(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def report(folder: Path, what: str, ids: np.ndarray) -> None:
    rng, scores, edges = np.random.default_rng(0), folder / "scores.csv", folder / "edges.csv"
    logits = pd.DataFrame(rng.normal(size=(NODES, CLASSES)).round(4), pd.Index(ids, name="node"))
    csv.write_csv(pa.table(logits.add_prefix("logit_").reset_index()), scores)
    ends = {name: ids[rng.integers(NODES, size=EDGES)] for name in ("source", "target")}
    csv.write_csv(pa.table(ends), edges, csv.WriteOptions(quoting_style="none"))
    bare = least_time(lambda: csv.read_csv(edges, csv.ReadOptions(use_threads=False)))
    parsed = least_time(lambda: load_edges(edges, Reading()))
    whole = least_time(lambda: read_problem(Given(scores, edges)))
    print(f"| {what} | {bare:.2f} | {parsed:.2f} | {whole:.2f} |")


if __name__ == "__main__":
    print("| Ids | Arrow alone | The edges as a table | With the predictions, as a graph |")
    with tempfile.TemporaryDirectory() as temporary:
        report(Path(temporary), "numbers", np.arange(NODES))
        report(Path(temporary), "text", np.char.add("user", np.arange(NODES).astype(str)))
