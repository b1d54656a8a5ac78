"""The whole command `nodehone compare`, from Parquet files and with default options.

    python benchmarks/compare.py small arxiv million products [--release FOLDER] [--scale 0.1]

It runs on two threads and on one, and with --release beside another version. Each version first
has a run that is not timed, to compile its kernels. At products' size only two threads run, once.
The advice is scored on the nodes whose labels the command did not get.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from processes import SOURCE, Usage, add_release_option, run_python
from synthetic import synthetic


class Size(NamedTuple):
    nodes: int
    edges: int
    labels: int
    trained: int  # of the labels
    classes: int

    def scaled(self, scale: float) -> "Size":
        return Size(*(round(scale * count) for count in self[:-1]), self.classes)


SIZES = {
    "small": Size(200, 800, 150, 0, 3),
    "arxiv": Size(169_343, 1_166_243, 120_740, 90_941, 40),
    "million": Size(1_000_000, 10_000_000, 100_000, 0, 2),
    "products": Size(2_449_029, 61_859_140, 240_000, 196_615, 47),
}
SMALL_REPEATS = 5


def save(folder: Path, size: Size) -> None:
    problem = synthetic(size.nodes, size.edges, size.classes)
    problem.save(folder, size.labels, size.trained)
    hidden = problem.order[size.labels :]
    np.save(folder / "hidden.npy", [hidden, problem.truth[hidden]])


def compare(folder: Path, source: Path, threads: int) -> Usage:
    files = [f"--{name}={name}.parquet" for name in ("edges", "predictions", "labels")]
    with tempfile.TemporaryDirectory(dir=folder) as out:
        command = ("-m", "nodehone", "compare", *files, f"--out={out}")
        usage = run_python(folder, *command, source=source, threads=threads)
        for name in ("recommendation.json", "predictions.csv"):
            (Path(out) / name).replace(folder / name)
    return usage


def advice(folder: Path) -> str:
    found = json.loads((folder / "recommendation.json").read_text(encoding="utf-8"))
    hidden, truth = np.load(folder / "hidden.npy")
    rows = pd.read_csv(folder / "predictions.csv", usecols=["prediction"]).prediction
    accuracy = np.mean(rows.str.removeprefix("class").astype(int).to_numpy()[hidden] == truth)
    stack = next(each["verdict"] for each in found["candidates"] if each["method"] == "stack")
    return f"{found['chain']}: {accuracy:.2%} right, sets of {found['set_size']:.2f}; stack {stack}"


def measure(name: str, scale: float, release: Path | None, warm_up: bool) -> None:
    size = SIZES[name] if name == "small" else SIZES[name].scaled(scale)
    sides = {"two threads": (SOURCE, 2)}
    if name != "products":
        sides["one thread"] = (SOURCE, 1)
        if release:
            sides |= {"release, two threads": (release, 2), "release, one thread": (release, 1)}
    print(f"{name}: {', '.join(f'{count:,} {what}' for what, count in size._asdict().items())}")
    used, outputs = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
            pool.submit(save, folder, size).result()
        for side, (source, threads) in sides.items():
            if warm_up and threads == 2 and name != "products":
                compare(folder, source, threads)
            repeats = SMALL_REPEATS if name == "small" else 1
            runs = [compare(folder, source, threads) for _ in range(repeats)]
            used[side] = Usage(*np.median(runs, axis=0))
            outputs[side] = hash((folder / "predictions.csv").read_bytes())
            print(f"  {side:21}{used[side]}   {advice(folder)}", flush=True)
    if "one thread" in used:
        same = "the same" if outputs["one thread"] == outputs["two threads"] else "OTHER"
        gain = used["one thread"].wall / used["two threads"].wall
        print(f"  two threads are {gain:.2f}× as fast as one, and give {same} predictions")
    for side in ("one thread", "two threads"):
        if theirs := used.get(f"release, {side}"):
            wall, cpu, memory = np.divide(theirs, used[side])
            ratios = f"{wall:.2f}× the time, {cpu:.2f}× the CPU time, {memory:.2f}× the memory"
            print(f"  on {side} the release takes {ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", choices=SIZES)
    parser.add_argument("--scale", type=float, default=1, help="of the nodes, edges and labels")
    parser.add_argument("--warm", action="store_true", help="the kernels are compiled already")
    add_release_option(parser)
    arguments = parser.parse_args()
    for name in arguments.sizes:
        measure(name, arguments.scale, arguments.release, not arguments.warm)


if __name__ == "__main__":
    main()
