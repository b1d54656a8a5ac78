"""A config file means what it says, however it was saved, and Snakemake sees the same."""

import json
from pathlib import Path

import pytest
import yaml
from snakemake.common.configfile import load_configfile

from nodehone.cli.commands.run import snakemake_arguments
from nodehone.core.errors import ConfigError
from nodehone.study.config_file import as_written, read_config

from support import nodehone_command

TEXT = """\
experiments:
  - name: café
    task: refine
    datasets: [csbm]
    methods: [none]
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("flags", [["--configfile", "config.yaml"], ["--configfile=config.yaml"]])
def test_any_usual_encoding_is_read(path, encoding, flags):
    path.write_text(TEXT, encoding=encoding, newline="\r\n")
    handed = snakemake_arguments(flags, None, [])[-1].removeprefix("--configfile=")
    assert read_config(path) == load_configfile(handed) == yaml.safe_load(TEXT)
    assert (handed == "config.yaml") == (encoding == "utf-8")


def test_json_may_have_tabs_and_escapes(tmp_path):
    config = yaml.safe_load(TEXT) | {"results_dir": "\N{WRENCH}"}
    (tmp_path / "c.json").write_text(json.dumps(config, indent="\t"))
    assert read_config(tmp_path / "c.json") == config


@pytest.mark.parametrize("name", ["010", "1.10", "no", "2024-05-01", "12:30", "1_000"])
def test_a_name_stays_as_written(path, name):
    path.write_text(f"name: {name}\nresults_dir: {name}\ntrials: 010\nlabel:\n")
    meant = {"name": name, "results_dir": name, "trials": 10, "label": None}
    assert read_config(path) == meant
    overruled = load_configfile(path) | {"results_dir": "elsewhere"}
    assert as_written(overruled, [path]) == meant | {"results_dir": "elsewhere"}


def test_a_merged_key_may_be_overruled(path):
    path.write_text("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}\n")
    assert read_config(path)["b"] == {"x": 3, "y": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "    methods: [pts]\n", "line 6 repeats the key `methods` of line 5"),
        ("a: " + "[" * 3000 + "]" * 3000, "nested too deeply"),
        ("a: &a [*a]", "nested too deeply"),
        ("a:\n\t- b", "line 2"),
        ("a: 2024-13-45", "cannot be read"),
        ("a: !!python/name:os.getcwd", "cannot be read"),
        ("", "holds no mapping"),
    ],
    ids=range(7),
)
def test_a_faulty_file_is_refused_before_snakemake_opens_it(path, text, message):
    path.write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=message):
        snakemake_arguments(["--configfiles", "config.yaml", "-n"], None, [])


def test_snakemake_plans_the_default_config_as_written(path):
    path.write_text(TEXT.replace("café", "010") + "    splits: 1\n    seeds: 1\n", "utf-16")
    done = nodehone_command("run", "--dry-run")
    assert "leaderboards/010.md" in done.stdout + done.stderr
