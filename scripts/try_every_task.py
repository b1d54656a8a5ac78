"""Run a tiny study of each task, then ``compare`` and ``apply``, with this Python's nodehone."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from nodehone.data.sources.csbm import load_csbm
from nodehone.evaluation.task import TASKS
from nodehone.store.database import open_database

STUDY = Path(__file__).with_name("every_task.yaml")
FOLDER = Path(sys.prefix, "tried")  # it stays, for the logs of what failed


def nodehone(*arguments: str) -> None:
    print("\n$ nodehone", *arguments, flush=True)
    subprocess.run([sys.executable, "-I", "-m", "nodehone", *arguments], cwd=FOLDER, check=True)


def try_study() -> None:
    shutil.copy(STUDY, FOLDER / "config.yaml")
    nodehone("plan")
    nodehone("run", "--keep-going")
    nodehone("sql", "SELECT task, avg(value) FROM results GROUP BY ALL ORDER BY ALL")
    with open_database(FOLDER / "results") as connection:
        for (view,) in connection.sql("SHOW TABLES").fetchall():
            connection.table(view).fetchall()
        measured = {task for (task,) in connection.sql("SELECT task FROM results").fetchall()}
        unfinished = connection.sql("SELECT reason FROM runs WHERE status <> 'done'").fetchall()
    if problems := [*TASKS.entries().keys() - measured, *unfinished]:
        sys.exit(f"These tasks or jobs gave no results: {problems}")


def try_own_files() -> None:
    dataset = load_csbm(nodes=400, classes=3, features=8, degree=6, seed=0)
    logits = np.eye(3)[dataset.labels] + np.random.default_rng(0).normal(size=(400, 3))
    labels = np.column_stack([np.arange(400), dataset.labels])[:360]
    np.save(FOLDER / "predictions.npy", np.exp(logits) / np.exp(logits).sum(1, keepdims=True))
    np.savetxt(FOLDER / "edges.csv", dataset.graph.edge_index.T, "%d", ",")
    np.savetxt(FOLDER / "labels.csv", labels, "%d", ",", header="node,label", comments="")
    files = ["--edges=edges.csv", "--predictions=predictions.npy"]
    nodehone("compare", *files, "--labels=labels.csv", "--out=advice")
    nodehone("apply", "--chain=advice", *files, "--out=applied")


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    nodehone("--help")
    try_study()
    try_own_files()
