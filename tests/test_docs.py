"""The examples in the README and the general docs run as shown."""

import re

import pytest
import yaml

from nodehone.evaluation.schema import Experiment
from nodehone.study.config import Config
from nodehone.study.config_file import read_config

from support import ROOT, nodehone_command, planned, query, run_study, snakemake, tiny_experiment

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("results/README.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_config_reference_names_every_key_and_its_example_is_valid(tmp_path):
    text = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    keys = [*Config.model_fields, *Experiment.model_fields]
    assert [key for key in keys if f"| `{key}` |" not in text] == []
    (experiment,) = yaml.safe_load(blocks("docs/config.md", "yaml")[0])["experiments"]
    plan = planned(tmp_path, {**experiment, "datasets": ["cora"]})
    assert len(plan.of_stage("evaluate")) == 3 * 3 * 2 * 4


def test_the_default_study_downloads_nothing(tmp_path):
    plan = planned(tmp_path, *read_config(ROOT / "config.yaml")["experiments"])
    assert plan.of_stage("ingest")
    assert not plan.of_stage("download")


def test_the_example_method_joins_a_study(tmp_path):
    (tmp_path / "vote.py").write_text(blocks("docs/adding-a-method.md", "python")[0], "utf-8")
    config = {"plugins": ["vote.py"], "experiments": [tiny_experiment(methods=["neighbor_vote"])]}
    snakemake(tmp_path, config, "--cores", "1", "--", "results/results.duckdb")
    sql = "SELECT max(value) > arg_min(value, trial), count(*) FROM trials"
    assert query(tmp_path / "results", sql) == [(True, 20)]


def test_the_readme_query_runs(tmp_path):
    noise = {"severities": [2], "draws": 1}
    graph = {"name": "csbm", "nodes": 100}
    run_study(tmp_path, tiny_experiment(name="noise", datasets=[graph], corruption=noise))
    (sql,) = re.findall(r'nodehone sql "(.*?)"', (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    done = nodehone_command("sql", sql, "--results", tmp_path)
    assert "none" in done.stdout, done.stderr
