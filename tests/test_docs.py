"""The examples in the README and the general docs run as shown."""

import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, mean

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


@pytest.mark.slow
def test_the_docs_steps_rank_a_plug_in_beside_the_reference(tmp_path, mirror):
    page = (ROOT / "docs/plugins.md").read_text("utf-8").split("## Beside the reference")[1]
    start, config, finish = re.findall(r"```\w+\n(.*?)```", page, flags=re.DOTALL)[:3]
    (tmp_path / "config.yaml").write_text(config, "utf-8")
    (tmp_path / "vote.py").write_text(blocks("docs/plugins.md", "python")[0], "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", f"{start}cp ../config.yaml ../vote.py .\n{finish}"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "NODEHONE": str(ROOT), "NODEHONE_DATA_MIRROR": mirror},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    ran = "SELECT DISTINCT method FROM runs WHERE stage = 'evaluate'"
    assert query(tmp_path / "mine/results", ran) == [("neighbor_vote",)]
    table = (tmp_path / "mine/beside/leaderboards/stack_few.tex").read_text("utf-8")
    assert all(name in table for name in (r"neighbor\_vote", r"correct\_smooth\_all", "pts"))
    paired = """SELECT count(DISTINCT (dataset, baseline)) FROM comparisons
                WHERE method = 'neighbor_vote' AND ci_low IS NOT NULL"""
    assert query(tmp_path / "mine/beside", paired) == [(2 * 7,)]


USING_THE_PLUG_INS = """
import nodehone
from nodehone.data.sources.csbm import load_csbm

data = load_csbm(nodes=900, classes=3)
y, edges, (val, cal, test) = data.labels, data.graph.edge_index, np.arange(900).reshape(-1, 3).T
logits = 4 * (np.eye(3)[y] + np.random.default_rng(0).normal(size=(900, 3)))  # over-confident
raw = softmax(logits, axis=1)
probs = nodehone.calibrate(logits, y, val, "by_degree", edge_index=edges)
assert nodehone.metrics.nll(probs[test], y[test]) < 0.8 * nodehone.metrics.nll(raw[test], y[test])
chain = nodehone.fit(
    "neighbor_vote+by_degree+margin", raw, edges, y, val_index=val, calibration_index=cal, trials=5
)
assert 0.85 < nodehone.apply(chain, raw, edges).sets[test, y[test]].mean() < 0.95
chain = nodehone.fit("stack", raw, edges, y, val_index=val)
assert chain.pipeline.params["stack"]["gains"]["votes"] != 0
"""


def test_the_worked_plug_ins_do_what_their_pages_say(tmp_path):
    (views,) = (code for code in blocks("docs/stack.md", "python") if "ViewProvider" in code)
    script = "\n".join([*blocks("docs/plugins.md", "python"), views, USING_THE_PLUG_INS])
    (tmp_path / "script.py").write_text(script, "utf-8")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_architecture_names_only_source_that_exists():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py|\w/))`", text.partition("## The results folder")[0])
    paths.remove("src/nodehone/")
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / "src/nodehone" / path).exists()] == []


def test_the_readmes_speed_up_is_that_of_the_measured_table():
    speed, readme = ((ROOT / page).read_text("utf-8") for page in ("docs/speed.md", "README.md"))
    rows = re.findall(r"σ = \d \|.*\| ([\d.]+)× \| ([\d.]+)× \|$", speed, flags=re.MULTILINE)
    whole, kernel = (geometric_mean(map(float, column)) for column in zip(*rows, strict=True))
    said = re.search(r"(\d+)× faster.*\s+about (\d+)× from the search, and ([\d.]+)× from", readme)
    assert [*map(float, said.groups())] == pytest.approx([whole, whole / kernel, kernel], rel=0.01)


def test_the_readmes_headline_is_that_of_the_measured_table():
    def numbers(text):
        return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.?\d*", text)]

    page, readme = ((ROOT / name).read_text("utf-8") for name in ("docs/stack.md", "README.md"))
    lines = re.search(r"\| Graph \| Published .*\n.*\n((?:.*\n)+?)\| mean", page)[1].splitlines()
    rows, held_out = [*map(numbers, lines)], [numbers(line) for line in lines if "†" not in line]
    timed = [row for row in rows if len(row) > 4]
    published, trained, both = (mean(row[place] for row in rows) for place in (0, 2, 1))
    ours, theirs = [row[3] for row in rows], [row[4] for row in timed]
    scores = [published, min(theirs), max(theirs), trained, both, min(ours), max(ours)]
    scores += [mean(row[place] for row in held_out) for place in (0, 2, 1)]
    said = numbers(re.search(r"\| tuned GNNs(.*?)<!--", readme, re.DOTALL)[1])
    assert said.pop(7) == pytest.approx(geometric_mean(row[4] / row[3] for row in timed), rel=0.01)
    assert said == pytest.approx(scores, abs=0.011)


def test_the_readme_query_runs(tmp_path):
    noise = {"severities": [2], "draws": 1}
    graph = {"name": "csbm", "nodes": 100}
    run_study(tmp_path, tiny_experiment(name="noise", datasets=[graph], corruption=noise))
    (sql,) = re.findall(r'nodehone sql "(.*?)"', (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    done = nodehone_command("sql", sql, "--results", tmp_path)
    assert "none" in done.stdout, done.stderr
