"""Build a database from 10,000 shards and 20 million trial rows, and time a leaderboard query.

The shards are synthetic, in the stored format, with parameters as various as a search's.
The build runs as `nodehone build` in a process of its own, whose peak memory is reported.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nodehone.core.files import sha256_of
from nodehone.store.database import DATABASE, open_database
from nodehone.store.records import Entry, Manifest, Record
from nodehone.store.shards import SCHEMA

SPLITS, SEEDS, BACKBONES, METHODS = range(10), range(5), ("mlp", "gcn"), range(10)
SHARDS_PER_DATASET = len(SPLITS) * len(SEEDS) * len(BACKBONES) * len(METHODS)
CELLS, TRIALS = list(product((0.0, 0.5, 1.0, 2.0), (0, 1))), 250
SCORES = list(product(CELLS, ("val", "test"), ("accuracy", "nll", "brier")))

SIZE = "SELECT count(DISTINCT job), count(*) FROM stored.trial_rows"
QUERIES = {
    "the whole leaderboard": "FROM leaderboard ORDER BY ALL",
    "one graph's winners": "FROM leaderboard WHERE dataset = 'graph0' AND rank = 1",
    "means from the raw results": "SELECT method, metric, avg(value) FROM results GROUP BY ALL",
}


def rows(job: str, kind: str, count: int, **columns: object) -> pa.Table:
    columns |= {"job": pa.repeat(job, count), "kind": pa.repeat(kind, count)}
    arrays = [columns.get(field.name, pa.nulls(count, field.type)) for field in SCHEMA]
    return pa.table(arrays, schema=SCHEMA)


def shard(job: str, rng: np.random.Generator) -> pa.Table:
    count = len(CELLS) * TRIALS
    restart, steps, sharpen = (
        pc.cast(values, pa.string())
        for values in (rng.random(count), rng.integers(1, 101, count), 200 * rng.random(count))
    )
    params = ('{"restart": ', restart, ', "steps": ', steps, ', "sharpen": ', sharpen, "}")
    trial = np.tile(np.arange(TRIALS, dtype=np.int32), len(CELLS))
    trials = rows(
        job,
        "trial",
        count,
        severity=np.repeat([severity for severity, _ in CELLS], TRIALS),
        draw=np.repeat([draw for _, draw in CELLS], TRIALS).astype(np.int32),
        name=pa.repeat("pts", count),
        value=rng.random(count),
        trial=trial,
        params=pc.binary_join_element_wise(*params, ""),
        selected=trial == 0,
    )
    metrics = rows(
        job,
        "metric",
        len(SCORES),
        severity=[cell[0] for cell, _, _ in SCORES],
        draw=[cell[1] for cell, _, _ in SCORES],
        part=[part for _, part, _ in SCORES],
        name=[name for _, _, name in SCORES],
        value=rng.random(len(SCORES)),
    )
    return pa.concat_tables([trials, metrics])


def write_results(results: Path, datasets: int) -> None:
    rng, entries = np.random.default_rng(0), []
    (results / "shards").mkdir(parents=True, exist_ok=True)

    def record(job: str, checksum: str | None = None, **details: int) -> None:
        when = "2025-01-01 00:00:00"
        Record(job, "done", None, 1, 1, 1, {}, "cpu", "", when, checksum, details).write(results)

    for number, split in product(range(datasets), SPLITS):
        place = {"dataset": f"graph{number}", "split_kind": "random", "split": split}
        job = rng.bytes(8).hex()
        entries.append(Entry(job, "split", f"splits/{job}.npz", **place))
        record(job, train=600, val=200, test=200)
        for backbone, seed, method in product(BACKBONES, SEEDS, METHODS):
            job = rng.bytes(8).hex()
            names = {"backbone": backbone, "seed": seed, "method": f"method{method}"}
            names |= {"corruption": "gaussian", "league": "standard", "listed": True}
            entries.append(Entry(job, "evaluate", f"shards/{job}.parquet", **place, **names))
            path = results / entries[-1].output
            pq.write_table(shard(job, rng), path, compression="zstd")
            record(job, sha256_of(path))
    manifest = Manifest("large", "refine", ["accuracy"], {}, entries)
    manifest.write(results / Manifest.folder("large") / "manifest.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=10_000, help="in whole thousands")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the shards for next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        results = arguments.keep or Path(temporary)
        if not Manifest.read_all(results):
            write_results(results, max(1, arguments.shards // SHARDS_PER_DATASET))
        command = [sys.executable, "-m", "nodehone", "build", "--no-render", "--results", results]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit("The build failed.")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30
        with open_database(results) as connection:
            ((shards, trials),) = connection.execute(SIZE).fetchall()
        print(f"{shards:,} shards, {trials:,} trial rows")
        print(f"build: {usage.ru_utime + usage.ru_stime:.0f} CPU s, peak {peak:.2f} GiB", end=", ")
        print(f"file {(results / DATABASE).stat().st_size / 2**30:.2f} GiB")
        for name, sql in QUERIES.items():
            wall, cpu = time.perf_counter(), time.process_time()
            with open_database(results) as connection:
                found = len(connection.execute(sql).fetchall())
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{name}, opening included: {found} rows in {wall:.3f} s ({cpu:.3f} CPU s)")


if __name__ == "__main__":
    main()
