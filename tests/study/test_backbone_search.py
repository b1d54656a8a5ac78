"""A backbone's options are searched on validation nodes, in jobs of their own."""

import json
import math
import re

import numpy as np
import pytest
import yaml

from nodehone.core.errors import ConfigError, InputError
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.backbone_search import run_search

from support import ROOT, TINY_MLP, planned, query, run_study, snakemake, tiny_experiment

RATES = {"learning_rate": [1e-6, 0.05]}
SLOW = {"name": "mlp", "epochs": 20, "hidden": 8}


def searched(space, **keys):
    return tiny_experiment(backbones=[SLOW | {"search": {"space": space, **keys}}])


def test_a_small_grid_is_tried_whole_and_the_own_settings_win_a_tie():
    search = {"space": {"a": [1, 2], "b": [3, 4]}, "trials": 4, "objective": "nll"}
    found = run_search(search, {"a": 2, "b": 3}, lambda params: params["b"], seed=0)
    assert [tuple(trial.params.values()) for trial in found.trials] == [
        *[(2, 3), (1, 3), (1, 4), (2, 4)]
    ]
    assert (found.selected, found.params) == (0, {"a": 2, "b": 3})


def test_optuna_finds_the_peak_past_failed_trials_and_repeats():
    space = {"x": {"low": 0.0, "high": 1.0, "log": False}, "kind": [None, [1, 2]]}
    search = {"space": space, "trials": 40, "objective": "accuracy"}

    def score(params):
        return -abs(params["x"] - 0.3) if params["kind"] else math.nan

    first, second = (run_search(search, {"x": 1.0, "kind": None}, score, 0) for _ in range(2))
    assert first.params == second.params == {"x": pytest.approx(0.3, abs=0.03), "kind": [1, 2]}
    with pytest.raises(InputError, match="No trial"):
        run_search(search, {"x": 1.0, "kind": None}, lambda _: math.nan, 0)


def test_each_split_is_searched_once_and_every_seed_trains_with_its_choice(tmp_path):
    plan = run_study(tmp_path, searched(RATES, objective="brier") | {"splits": 2, "seeds": 2})
    assert (len(plan.of_stage("search")), len(plan.of_stage("train"))) == (2, 4)
    sql = "SELECT split, count(*), arg_min(params, value), min(value) FROM trials GROUP BY ALL"
    for split, count, params, brier in query(tmp_path, sql):
        assert count == 3
        chosen = "SELECT params FROM trials WHERE selected AND split = ? AND method IS NULL"
        assert query(tmp_path, chosen, split) == [(params,)]
        trained = """SELECT (details ->> '$.options.learning_rate')::DOUBLE FROM runs
                     WHERE stage = 'train' AND split = ?"""
        assert query(tmp_path, trained, split) == [(json.loads(params)["learning_rate"],)] * 2
        scored = """SELECT value FROM results
                    WHERE (part, metric, seed, split) = ('val', 'brier', 0, ?)"""
        assert query(tmp_path, scored, split) == [(pytest.approx(brier, abs=1e-6),)]


def test_test_labels_change_no_trial(tmp_path):
    data, found = load_csbm(nodes=150, classes=3, features=8), []
    masks = {
        f"{part}_mask": np.arange(150) // 50 == n for n, part in enumerate(["train", "val", "test"])
    }
    for name in ("true", "shifted"):
        y = (data.labels + masks["test_mask"] * (name == "shifted")) % 3
        file = tmp_path / f"{name}.npz"
        np.savez(file, x=data.features, y=y, edge_index=data.graph.edge_index, **masks)
        own = {"datasets": [{"name": "own", "file": str(file)}], "split": "public"}
        run_study(tmp_path / name, searched(RATES) | own)
        found.append(query(tmp_path / name, "SELECT params, value FROM trials ORDER BY trial"))
    assert found[0] == found[1] != []


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"learning_rat": [0.1]}, 'unknown key "learning_rat"; did you mean "learning_rate"'),
        ({"dropout": [0.5, 2]}, r"search.space.dropout is 2"),
        ({"dropout": 0.5}, "should be a list of values, or a mapping of low, high"),
        ({"dropout": {"low": 0.5, "high": 0.1}}, "`low` should be below `high`"),
        ({"dropout": {"low": 0, "high": 0.5, "log": True}}, "above 0 with `log`"),
        ({"layers": {"low": 1, "high": 8, "log": True}}, "list its values"),
        ({"hidden": [4, 8]}, "which the entry also fixes"),
        ({}, "space is empty"),
    ],
)
def test_a_bad_space_is_refused_before_any_job(tmp_path, space, message):
    with pytest.raises(ConfigError, match=message):
        planned(tmp_path, searched(space))


def test_the_examples_of_the_page_are_valid(tmp_path):
    text = (ROOT / "docs/backbones.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", text, flags=re.DOTALL)
    plans = [planned(tmp_path, tiny_experiment(**yaml.safe_load(each))) for each in examples]
    assert [len(plan.of_stage("search")) for plan in plans] == [0, 1, 0]


def test_snakemake_runs_the_search_before_the_training(tmp_path):
    space = {"layers": {"low": 1, "high": 3}}
    experiment = tiny_experiment(backbones=[TINY_MLP | {"search": {"space": space, "trials": 4}}])
    snakemake(tmp_path, {"experiments": [experiment]}, "--cores", "1", "--until", "database")
    assert query(tmp_path / "results", "SELECT count(*) FROM trials WHERE selected") == [(1,)]
