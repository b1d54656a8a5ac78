"""Which jobs a change of config reaches, and what results may depend on."""

import inspect
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nodehone.core.method import METHODS
from nodehone.data.sources.csbm import load_csbm
from nodehone.execution.reruns import version_notices
from nodehone.store.artifacts import read_split
from nodehone.store.database import build_database
from nodehone.store.housekeeping import claim_folder
from nodehone.store.records import Record
from nodehone.study.identity import PACKAGE

from operating import files_of, invoke, metrics
from support import TINY_MLP, planned, query, run_study, tiny_experiment

NOISE = {"kind": "gaussian", "severities": [0, 1], "draws": 2}
STAGES = ("ingest", "split", "noise_field", "train", "predict", "evaluate")


def experiment(**changes):
    return tiny_experiment(**{"methods": ["none", "pts"], "corruption": NOISE, **changes})


@pytest.mark.parametrize(
    ("change", "new_jobs"),
    [
        ({"name": "renamed", "backbones": [{**TINY_MLP, "label": "mine"}]}, []),
        ({"methods": ["pts", "appnp", "none"]}, ["evaluate"]),
        ({"trials": 21}, ["evaluate"]),
        ({"corruption": {**NOISE, "draws": 3}}, ["predict", "evaluate", "evaluate"]),
        ({"seeds": 2}, ["train", "predict", "evaluate", "evaluate"]),
        ({"backbones": [{**TINY_MLP, "hidden": 8}]}, ["train", "predict", "evaluate", "evaluate"]),
    ],
)
def test_a_change_reaches_only_its_own_jobs(tmp_path, change, new_jobs):
    before = planned(tmp_path, experiment()).jobs
    after = planned(tmp_path, experiment(**change), data_mirror="elsewhere").of_stage(*STAGES)
    assert [job.stage for job in after if job.name not in before] == new_jobs


def test_how_files_are_fetched_is_in_no_key(tmp_path):
    plan = planned(tmp_path, experiment(datasets=["cora"]))
    assert len(plan.of_stage("download")) == 1
    files = {file for code in plan.code.values() for file in code.files}
    assert "refinement/pts.py" in files
    assert not files & {"data/download.py", "data/transfer.py"}


def test_experiments_share_a_backbone(tmp_path):
    plan = planned(tmp_path, experiment(), tiny_experiment(name="clean"))
    assert (len(plan.of_stage("train")), len(plan.of_stage("predict"))) == (1, 2)


def test_shuffling_test_labels_changes_no_chosen_parameter(tmp_path):
    dataset = load_csbm(nodes=200, classes=3, features=8)

    def study(name, labels):
        file = tmp_path / f"{name}.npz"
        np.savez(file, x=dataset.features, y=labels, edge_index=dataset.graph.edge_index)
        methods = ["appnp", "ppr_prob", "pts", "correct_smooth"]
        own = experiment(datasets=[{"name": "mine", "file": str(file)}], methods=methods)
        return run_study(tmp_path / name, own)

    def both(sql):
        return [query(tmp_path / name, f"{sql} ORDER BY ALL") for name in ("true", "shuffled")]

    (split_job,) = study("true", dataset.labels).of_stage("split")
    test = read_split(tmp_path / "true" / split_job.output).test
    shuffled = dataset.labels.copy()
    shuffled[test] = np.random.default_rng(0).permutation(shuffled[test])
    study("shuffled", shuffled)

    true_trials, shuffled_trials = both("FROM trials")
    assert len(true_trials) == 4 * 3 * 20
    assert true_trials == shuffled_trials
    for sql in ("FROM parameters", "FROM results WHERE part = 'val'"):
        assert np.array_equal(*both(sql))
    assert not np.array_equal(*both("FROM results WHERE part = 'test'"))


def test_a_method_scores_the_same_whatever_its_rivals(tmp_path):
    run_study(tmp_path / "a", experiment(methods=["pts"]))
    run_study(tmp_path / "b", experiment(methods=["appnp", "none", "pts"]))
    sql = "FROM results WHERE method = 'pts' ORDER BY ALL"
    assert query(tmp_path / "a", sql) == query(tmp_path / "b", sql) != []


def test_no_job_depends_on_a_method_that_is_not_in_its_chain_or_behind_one(tmp_path):
    chains = {"refine": "appnp", "calibrate": "vector", "conformal": "raps", "inductive": "tps"}
    experiments = [tiny_experiment(name=t, task=t, methods=[m]) for t, m in chains.items()]
    plan = planned(tmp_path, *experiments)
    files = {
        name: Path(inspect.getfile(getattr(m.function, "func", m.function))).relative_to(PACKAGE)
        for name, m in METHODS.entries().items()
    }
    reached = [
        {name for name in files if files[name].as_posix() in plan.code[job.code].files}
        for job in plan.of_stage("train", "predict", "evaluate")
    ]
    assert [methods for methods in reached if methods] == [
        {"appnp"},
        {"vector", "temperature"},
        {"raps", "aps", "split"},
        {"tps", "nodeex", "edgeex", "stale"},
    ]


def test_mixing_versions_of_torch_is_told_before_and_after(tmp_path):
    plan = run_study(tmp_path, tiny_experiment())
    larger = tiny_experiment(seeds=2)
    assert version_notices(planned(tmp_path, larger)) == build_database(tmp_path) == []
    for job in plan.of_stage("train", "predict"):
        replace(Record.read(tmp_path, job.key), versions={"torch": "2.6.0+cpu"}).write(tmp_path)
    assert version_notices(plan) == build_database(tmp_path) == []
    (before,) = version_notices(planned(tmp_path, larger))
    run_study(tmp_path, larger)
    assert build_database(tmp_path) == [before]
    assert "2.6.0" in before


def test_prune_lists_what_is_superseded_and_removes_it_only_when_told(tmp_path):
    old = run_study(tmp_path, tiny_experiment(methods=["none", "appnp"]))
    run_study(tmp_path, tiny_experiment(name="other", methods=["pts"]))
    run_study(tmp_path, tiny_experiment(methods=["none", "appnp"], trials=3))
    (mine := tmp_path / "shards/csbm/mine-0123456789abcdef.parquet").touch()
    before, results = files_of(tmp_path, "."), metrics(tmp_path)
    appnp, (manifest,) = old.of_stage("evaluate")[1], old.of_stage("manifest")
    gone = {
        appnp.output,
        f"runs/{appnp.key}.json",
        f"experiments/tiny/replaced/{manifest.key}.json",
    }

    *listed, summary = invoke("prune", "--results", tmp_path).output.splitlines()
    assert set(listed) == {str(tmp_path / name) for name in gone}
    assert "--delete removes them" in summary
    assert files_of(tmp_path, ".") == before
    with claim_folder(tmp_path):
        assert "Another run" in str(invoke("prune", "--results", tmp_path, "--delete").exception)

    assert "Removed 3 files" in invoke("prune", "--results", tmp_path, "--delete").output
    assert before.keys() - files_of(tmp_path, ".").keys() == set(map(Path, gone))
    assert (mine.exists(), build_database(tmp_path), metrics(tmp_path)) == (True, [], results)
    assert "Nothing" in invoke("prune", "--results", tmp_path).output
