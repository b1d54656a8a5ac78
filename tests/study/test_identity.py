"""Which jobs a change of config reaches, and what results may depend on."""

import numpy as np
import pytest

from nodehone.data.sources.csbm import load_csbm
from nodehone.store.artifacts import read_split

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
