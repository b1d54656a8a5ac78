"""What the tests of faults, clusters and installation share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from nodehone.cli.main import build_app

from support import ROOT, query, tiny_experiment, toy_inputs

EXPERIMENT = tiny_experiment(splits=2, methods=["none", "appnp"], trials=5)
RUN = [sys.executable, "-m", "nodehone", "run"]

# Methods for a study to name: one raises for as long as a file "broken" lies in its folder.
PLUGIN = """
import os
from pathlib import Path

from nodehone.core.method import refiner


@refiner("fragile")
def fragile(probs):
    if Path("broken").exists():
        raise RuntimeError("out of order")
    return probs.copy()


@refiner("doomed")
def doomed(probs):
    if Path("broken").exists():
        os.kill(os.getpid(), 9)
    return probs.copy()
"""


def lacking(what):
    """Skip the test on a user's machine, and fail it under .ci/run, which installs everything."""
    (pytest.fail if os.environ.get("NODEHONE_REQUIRE_TOOLS") else pytest.skip)(f"needs {what}")


def extra(name):
    """A folder of packages that `make extras` keeps apart from the environment."""
    folder = Path(os.environ.get("NODEHONE_TEST_EXTRAS") or ROOT / ".venv" / "extras", name)
    if not folder.is_dir():
        lacking(f"{folder}; `make extras` installs it")
    return folder


def environment(*folders):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "src", *folders]))}


def write_config(folder, *experiments, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    config = {"experiments": list(experiments or [EXPERIMENT]), **settings}
    (folder / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")


def write_own_files(folder):
    inputs, test = toy_inputs()
    known = [inputs["train"], inputs["val"], test]
    labels = np.concatenate([np.column_stack([part.index, part.values]) for part in known])
    np.savetxt(folder / "labels.csv", labels, "%d", ",", header="node,label", comments="")
    np.save(folder / "edges.npy", inputs["graph"].edge_index)
    np.save(folder / "predictions.npy", inputs["probs"])
    return ["--edges=edges.npy", "--predictions=predictions.npy", "--labels=labels.csv"]


def output_of(command, folder, *, env=None, status=0):
    """Run ``command`` in ``folder``, check its exit status, and return all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=env or environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def invoke(*arguments):
    """A nodehone command in this process. Bad input is in the result's ``exception``."""
    return CliRunner().invoke(build_app(), list(map(str, arguments)))


def metrics(results):
    rows = query(results, "FROM results ORDER BY ALL")
    assert rows
    return rows


def files_of(results, *folders):
    """The bytes of every file under ``folders``, by path."""
    found = (path for name in folders for path in (results / name).rglob("*") if path.is_file())
    return {path.relative_to(results): path.read_bytes() for path in found}
