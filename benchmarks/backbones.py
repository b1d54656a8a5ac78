"""Training the MLP of the recipe ``pts`` and predicting under noise, against an earlier commit.

python benchmarks/backbones.py [--against COMMIT] [--splits N] [--mirror FOLDER]

Each side runs the jobs `train` and `predict` of a study, in a process of its own and on one thread.
There are 13 noise settings, as in the paper: clean features, and three draws at four severities.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from timing import timed, use_threads

RELEASE = "f2719ab"
REPOSITORY = Path(__file__).parents[1]
GRAPHS = ["cora", "pubmed", "photo"]
NOISE = {"kind": "gaussian", "severities": [0, 0.5, 1, 1.5, 2], "draws": 3}
LINE = (
    "train {train:5.2f} s, {epochs:3.0f} epochs   predict {predict:5.2f} s   "
    "test accuracy {clean:.1%} clean, {noisy:.1%} under noise"
)

Figures = dict[str, float]


def measured(graph: str, splits: int, mirror: str | None, results: Path) -> Figures:
    """Means over the splits, for the nodehone that is first on the path."""
    from nodehone.execution.runner import run_job
    from nodehone.store.arrays import ArrayFile
    from nodehone.store.artifacts import read_dataset, read_split
    from nodehone.store.records import Record
    from nodehone.study.config import load_study
    from nodehone.study.plan import plan_study

    experiment = {"name": "benchmark", "task": "refine", "datasets": [graph], "methods": ["none"]}
    experiment |= {"splits": splits, "seeds": 1, "corruption": NOISE}
    experiment |= {"backbones": [{"name": "mlp", "recipe": "pts"}]}
    config = {"results_dir": str(results), "data_mirror": mirror, "experiments": [experiment]}
    plan = plan_study(load_study(config))
    found: dict[str, list[float]] = defaultdict(list)
    for job in plan.of_stage("download", "ingest", "split", "noise_field", "train", "predict"):
        found[job.stage].append(timed(partial(run_job, job, plan.locations))[0])
    for job in plan.of_stage("train"):
        found["epochs"].append(Record.read(results, job.key).details["epochs"])
    for job in plan.of_stage("predict"):
        labels = read_dataset(results / job.inputs["dataset"]).labels
        test = read_split(results / job.inputs["split"]).test
        for name, logits in ArrayFile(results / job.output, "prediction").items():
            if name.endswith("/logits"):
                hits = logits[test].argmax(axis=1) == labels[test]
                found["clean" if name.startswith("severity=0.0") else "noisy"].append(hits.mean())
    return {name: statistics.mean(values) for name, values in found.items()}


def side(given: argparse.Namespace) -> None:
    import torch

    use_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports a second of code
    with tempfile.TemporaryDirectory() as results:
        found = {g: measured(g, given.splits, given.mirror, Path(results)) for g in GRAPHS}
    print(json.dumps(found))


def run_side(source: Path) -> dict[str, Figures]:
    command = [sys.executable, __file__, *sys.argv[1:], "--side"]
    environment = os.environ | {"PYTHONPATH": str(source)}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    found: dict[str, Figures] = json.loads(output.splitlines()[-1])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=RELEASE, help="a commit of this repository")
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--mirror", help="default: NODEHONE_DATA_MIRROR, else the data's own hosts")
    parser.add_argument("--side", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        side(given)
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", given.against, "src"], cwd=REPOSITORY)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sides = {given.against: run_side(Path(folder, "src")), "now": run_side(REPOSITORY / "src")}
    for graph in GRAPHS:
        for name, found in sides.items():
            print(f"{graph:8}{name:9}{LINE.format(**found[graph])}")
    seconds = {
        graph: [found[graph]["train"] + found[graph]["predict"] for found in sides.values()]
        for graph in GRAPHS
    }
    seconds["all"] = [sum(each) for each in zip(*seconds.values(), strict=True)]
    for graph, (before, now) in seconds.items():
        print(f"{graph:8}{before:6.2f} s → {now:5.2f} s   {before / now:.2f}×")


if __name__ == "__main__":
    main()
