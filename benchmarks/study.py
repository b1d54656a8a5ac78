"""One split of a study through Snakemake: its peak memory, and its time against `nodehone plan`.

    python benchmarks/study.py products dss graphlcp [--scale 0.1] [--release FOLDER]

The graphs are synthetic, and every training runs all its epochs. The memory is that of all the
study's processes together. A release is only asked for its plan, where it knows the options.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import yaml
from processes import SOURCE, add_release_option, environment
from synthetic import synthetic

from nodehone.store.database import open_database


class Case(NamedTuple):
    nodes: int
    edges: int
    classes: int
    features: int
    shares: tuple[float, float]  # of the training and the validation nodes
    experiment: dict[str, Any]


CASES = {
    "products": Case(
        *(2_449_029, 61_859_140, 47, 100, (0.08, 0.016)),
        {
            "task": "refine",
            "backbones": [{"name": "mlp", "recipe": "pts", "epochs": 3, "batch_size": 4096}],
            "methods": ["none", "appnp", "ppr_prob", "pts"],
            "sampler": "sweep",
        },
    ),
    "dss": Case(
        *(20_000, 100_000, 5, 300, (0.2, 0.1)),
        {
            "task": "calibrate",
            "backbones": [{"name": "dss", "recipe": "dss", "epochs": 100}],
            "methods": ["none", "temperature"],
        },
    ),
    "graphlcp": Case(
        *(30_000, 150_000, 10, 64, (0.2, 0.1)),
        {
            "task": "conformal",
            "backbones": [{"name": "gcn", "epochs": 20}],
            "methods": ["tps", "graphlcp"],
            "repeats": 20,
        },
    ),
}
_PLAN = """
from pathlib import Path
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.forecast import forecast_of
forecast = forecast_of(load_study(read_config(Path("config.yaml")), "config.yaml"))
print({stage: work.cpu_seconds for stage, work in forecast.by_stage.items()})
"""


def save(folder: Path, case: Case, scale: float) -> None:
    found = synthetic(round(scale * case.nodes), round(scale * case.edges), case.classes)
    mixing = np.random.default_rng(0).standard_normal((case.classes, case.features), np.float32)
    part = np.searchsorted(np.cumsum(case.shares), np.argsort(found.order) / len(found.order))
    masks = {f"{name}_mask": part == number for number, name in enumerate(("train", "val", "test"))}
    x = found.logits @ mixing
    np.savez(folder / "graph.npz", x=x, y=found.truth, edge_index=found.edges, **masks)
    data = {"datasets": [{"name": "graph", "file": "graph.npz"}], "split": "public"}
    experiment = {"name": "study", **data, "splits": 1, "seeds": 1, **case.experiment}
    (folder / "config.yaml").write_text(yaml.safe_dump({"experiments": [experiment]}))


def planned(folder: Path, source: Path) -> dict[str, float]:
    """CPU seconds by stage. Nothing if that version refuses the study."""
    command, env = [sys.executable, "-c", _PLAN], environment(source, 1)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=source == SOURCE)
    return yaml.safe_load(done.stdout) or {}


def peak_of_run(folder: Path) -> float:
    """In GiB. Pages that processes share count once."""
    command, peak = [sys.executable, "-m", "nodehone", "run", "--cores", "2"], 0
    with (folder / "log").open("w") as log:
        run = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while run.poll() is None:
            with suppress(psutil.Error):  # a job has just ended
                family = [run, *run.children(recursive=True)]
                peak = max(peak, sum(process.memory_full_info().pss for process in family))
            time.sleep(0.25)
    if run.returncode:
        sys.exit((folder / "log").read_text())
    return peak / 2**30


def measure(name: str, scale: float, release: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(save, folder, CASES[name], scale).result()
        plan, theirs = planned(folder, SOURCE), planned(folder, release) if release else {}
        started = time.perf_counter()
        peak = peak_of_run(folder)
        print(f"{name} at {scale:g} of its size: {time.perf_counter() - started:.0f} s wall")
        with open_database(folder / "results") as connection:
            jobs = connection.sql(
                "SELECT stage, method, status, cpu_seconds, peak_memory_mb / 1024 AS gibibytes "
                "FROM runs ORDER BY finished_at"
            ).df()
    print(jobs.to_string(index=False, na_rep="", float_format="%.2f"))
    stages = jobs.groupby("stage", sort=False).cpu_seconds.sum().to_frame("measured")
    stages["planned"] = stages.index.map(plan)
    if theirs:
        stages["by the release"] = stages.index.map(theirs)
    stages.loc["total"] = total = stages.sum()
    print(stages.to_string(float_format="%.1f"))
    ratio, peak = total.planned / total.measured, max(peak, jobs.gibibytes.max())
    print(f"The plan is {ratio:.2f}× the CPU time. The peak is {peak:.2f} GiB.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--scale", type=float, default=1, help="of the nodes and edges")
    add_release_option(parser)
    arguments = parser.parse_args()
    for name in arguments.cases:
        measure(name, arguments.scale, arguments.release)


if __name__ == "__main__":
    main()
