"""What tests share: tiny graphs, and studies run in this process or through Snakemake."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml

from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.data.sources.csbm import load_csbm
from nodehone.execution.runner import run_job
from nodehone.store.database import open_database
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.plan import plan_study

ROOT = Path(__file__).parents[1]
MIRROR = Path(os.environ.get("NODEHONE_DATA_MIRROR") or ROOT.parent / "shared" / "data")

PATH_EDGES = np.array([[0, 1], [1, 2]])
TINY_GRAPH = {"name": "csbm", "nodes": 150, "classes": 3, "features": 8}
TINY_MLP = {"name": "mlp", "hidden": 16, "epochs": 20}


def fast_refiners():
    """Those with a search of their own. The ones that put validation labels in are tested apart."""
    return [
        name
        for name, method in METHODS.entries().items()
        if method.slot == "refine" and method.score_trials and not method.learns
    ]


def tiny_experiment(**changes):
    return {
        "name": "tiny",
        "task": "refine",
        "datasets": [TINY_GRAPH],
        "splits": 1,
        "seeds": 1,
        "backbones": [TINY_MLP],
        "methods": ["none"],
        "trials": 20,
        **changes,
    }


def planned(results, *experiments, **settings):
    config = {"results_dir": str(results), "experiments": list(experiments), **settings}
    return plan_study(load_study(config))


def preset_cells(names):
    """(experiment, dataset, corruption, severity, backbone, method) of these experiments."""
    entries = [
        entry
        for preset in (ROOT / "workflow" / "presets").glob("*.yaml")
        for entry in read_config(preset)["experiments"]
        if entry["name"] in names
    ]
    cells = {
        (
            design.experiment.name,
            data.label,
            design.noise.corruption.name,
            level,
            model.label,
            chain,
        )
        for design in load_study({"experiments": entries}).designs
        for data in design.data
        for model in data.models
        for level in design.noise.severities
        for chain in design.chains
    }
    # The reference results put a rebuilt Cora-TAPE in the place of the authors' file.
    return cells | {(c[0], "cora_tape_rebuilt", *c[2:]) for c in cells if c[1] == "cora_tape"}


def run_study(results, *experiments, report=False, **settings):
    """Run a study's missing jobs in this process, and return its plan."""
    plan = planned(results, *experiments, **settings)
    for job in plan.jobs.values():
        if job.stage in ("leaderboard", "figures", "report") and not report:
            continue
        if job.derived or not (results / job.output).exists():
            run_job(job, plan.locations)
    return plan


def query(results, sql, *parameters):
    with open_database(results) as connection:
        return connection.execute(sql, parameters).fetchall()


def snakemake(folder, config, *flags, root=ROOT, check=True):
    """Run the workflow of the checkout at ``root``, in ``folder``."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    done = subprocess.run(
        [*command, "--configfile", "study.yaml", *(flags or ("--cores", "2"))],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(root / "src")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def nodehone_command(*arguments, cwd=None):
    command = [sys.executable, "-m", "nodehone", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def toy_inputs(seed=0, nodes=120, classes=3):
    """A block model, a noisy linear prediction on it, and all inputs that need no backbone."""
    dataset = load_csbm(nodes=nodes, classes=classes, features=8, degree=4, seed=seed)
    rng = np.random.default_rng(seed)
    features = dataset.features.astype(np.float64)
    weights = np.stack([features[dataset.labels == c].mean(axis=0) for c in range(classes)], axis=1)
    bias = rng.normal(scale=0.1, size=classes)
    train, val, test = np.array_split(rng.permutation(nodes), 3)
    inputs = Inputs().with_logits(features @ weights + bias)
    inputs = inputs.with_values(
        graph=dataset.graph,
        features=dataset.features,
        embeddings=features,
        gram=weights.T @ weights,
        bias=bias,
        train=dataset.labels_of(train),
        val=dataset.labels_of(val),
        train_index=train,
        val_index=val,
        seed=seed,
    )
    return inputs, dataset.labels_of(test)


def toy_arrays(**sizes):
    """``toy_inputs`` as a user holds them, with every node's label."""
    inputs, test = toy_inputs(**sizes)
    labels = np.empty(len(inputs["probs"]), dtype=int)
    for part in (inputs["train"], inputs["val"], test):
        labels[part.index] = part.values
    names = ("probs", "logits", "features", "gram", "bias", "train_index", "val_index")
    return SimpleNamespace(
        edges=inputs["graph"].edge_index,
        labels=labels,
        test_index=test.index,
        **{name: inputs[name] for name in names},
    )
