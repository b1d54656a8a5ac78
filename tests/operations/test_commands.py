"""``nodehone init``, and what ``nodehone run`` hands to Snakemake."""

import subprocess
import sys

import pytest
import yaml
from snakemake.cli import parse_args

import nodehone
from nodehone.cli.commands.run import snakemake_arguments
from nodehone.core.errors import InputError
from nodehone.study import bundle
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config

from operating import invoke, write_config
from support import tiny_experiment


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


@pytest.mark.parametrize("preset", sorted(bundle.presets()))
def test_init_writes_a_commented_config_that_is_valid_anywhere(tmp_path, preset):
    assert invoke("init", "--preset", preset).exit_code == 0
    assert (tmp_path / "config.yaml").read_text(encoding="utf-8").startswith("# ")
    assert load_study(read_config(tmp_path / "config.yaml")).locations.results == "results"


def test_plain_snakemake_runs_a_new_folder(tmp_path):
    invoke("init")
    experiment = tiny_experiment(backbones=["logistic"])
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"experiments": [experiment]}), "utf-8")
    command = [sys.executable, "-m", "snakemake", "--cores", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (tmp_path / "results" / "report.html").exists(), done.stderr
    assert "profiles/default" in done.stderr


def test_init_leaves_a_workflow_of_ones_own_alone(tmp_path):
    (tmp_path / "workflow").mkdir()
    (tmp_path / "workflow" / "Snakefile").write_text("mine")
    assert "Snakefile is left as it is" in invoke("init").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.yaml", "workflow"]


def test_init_overwrites_nothing_and_suggests_a_preset(tmp_path):
    assert 'did you mean "default"' in str(invoke("init", "--preset", "defualt").exception)
    (tmp_path / "config.yaml").write_text("mine")
    assert "exists already" in str(invoke("init").exception)
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_run_passes_flags_through_beside_the_default_profile(tmp_path, monkeypatch):
    write_config(tmp_path)
    launched = []
    monkeypatch.setattr("os.execv", lambda _, command: launched.extend(command))
    invoke("run", "-npc3", "--config", "results_dir=a b", "--until", "train")
    _, parsed = parse_args(launched[launched.index("snakemake") + 1 :])
    assert (parsed.dryrun, parsed.printshellcmds, parsed.cores) == (True, True, 3)
    assert (list(parsed.config), set(parsed.until)) == (["results_dir=a b"], {"train"})
    assert (parsed.scheduler, parsed.nolock) == ("greedy", True)


def test_run_takes_a_preset_and_a_target():
    _, parsed = parse_args(snakemake_arguments(["results/report.html"], "default", []))
    assert list(map(str, parsed.configfile)) == [str(bundle.preset("default"))]
    assert set(parsed.targets) == {"results/report.html"}
    assert parsed.cores >= 1


def test_version():
    assert invoke("--version").output == f"nodehone {nodehone.__version__}\n"


def test_run_wants_exactly_one_study():
    with pytest.raises(InputError, match="nodehone init"):
        snakemake_arguments([], None, [])
    with pytest.raises(InputError, match="give one of them"):
        snakemake_arguments(["--configfile=a.yaml"], "default", [])
