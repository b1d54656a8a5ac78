"""nodehone as users install it, far from the checkout. The dependencies are this environment's."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from nodehone.study import bundle

from operating import lacking, output_of, write_own_files
from support import ROOT, query, tiny_experiment

pytestmark = pytest.mark.slow

FILES = ("pyproject.toml", "README.md", "LICENSE", "Snakefile", "config.yaml", ".gitignore")
FOLDERS = ("src", "rules", "workflow", "profiles")
BARE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def copy_of_project(folder):
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(project):
    output_of(
        [sys.executable, "-m", "hatchling", "build", "--target", "wheel"],
        project,
        env=dict(os.environ),
    )
    (built,) = project.glob("dist/*.whl")
    return built


def git_url(project):
    if not shutil.which("git"):
        lacking("git")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
        output_of([*git, *step], project)
    return f"git+{project.as_uri()}"


def install(requirement, venv):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    found = {sysconfig.get_path("purelib"), str(Path(find_spec("hatchling").origin).parents[1])}
    (packages / "dependencies.pth").write_text("\n".join(found))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    pip = [venv / "bin" / "python", "-m", "pip", "install", "--no-compile", *offline]
    output_of([*pip, requirement], venv, env=BARE)
    return packages / "nodehone"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_init_run_and_compare_work_once_installed(origin, tmp_path):
    if not find_spec("hatchling"):
        lacking("hatchling; `make setup` installs it")
    project, study = copy_of_project(tmp_path / "project"), tmp_path / "study"
    package = install(origin(project), tmp_path / "venv")
    shutil.rmtree(project)
    study.mkdir()

    def nodehone(*arguments):
        return output_of([tmp_path / "venv" / "bin" / "nodehone", *arguments], study, env=BARE)

    for path in [
        *bundle.presets().values(),
        *(p / "config.yaml" for p in bundle.profiles().values()),
    ]:
        assert (package / "bundled" / path.relative_to(ROOT)).read_bytes() == path.read_bytes()

    nodehone("init")
    config = yaml.safe_load((study / "config.yaml").read_bytes())
    config["experiments"][0] |= tiny_experiment(corruption=None)
    (study / "config.yaml").write_text(yaml.safe_dump(config))
    assert nodehone("run", "--cores", "1").endswith("Report: results/report.html\n")
    assert str(package / "bundled" / "profiles" / "default") in nodehone("run", "--dry-run")
    assert query(study / "results", "SELECT DISTINCT method FROM leaderboard") == [("none",)]
    assert (study / "results" / "report.html").exists()

    nodehone("compare", *write_own_files(study), "--methods=temperature,tps", "--out=compared")
    assert len((study / "compared" / "predictions.csv").read_text().splitlines()) == 1 + 120
    assert query(study / "compared", "FROM results")
