"""A bad config gets a message that names the key and the nearest valid choice."""

import pytest

from nodehone.core.errors import ConfigError
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config

from support import ROOT, planned, tiny_experiment


def error_of(config):
    with pytest.raises(ConfigError) as caught:
        load_study(config, "study.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trails": 5}, 'experiments[0].trails is not a key; did you mean "trials"?'),
        ({"task": "refin"}, 'experiments[0].task is "refin"; did you mean "refine"?'),
        ({"methods": ["none", "apnp"]}, 'methods[1] is "apnp"; did you mean "appnp"?'),
        ({"methods": "pts"}, "methods is 'pts'; it should be a list, such as [pts]"),
        ({"methods": []}, "methods is empty"),
        ({"methods": ["pts", "pts"]}, 'holds "pts" 2 times; give each its own `label`'),
        ({"methods": ["pts+appnp"]}, "appnp cannot follow pts"),
        ({"methods": [{"name": "pts", "restart": 2}]}, "methods[0]: pts.restart is 2"),
        ({"methods": [{"name": "pts", "sharpn": 2}]}, 'did you mean "sharpen"?'),
        ({"datasets": ["Cora"]}, 'datasets[0] is "Cora"; did you mean "cora"?'),
        ({"datasets": [{"name": "mine", "file": "absent.npz"}]}, "absent.npz does not exist"),
        ({"datasets": [{"name": "csbm", "node": 5}]}, 'did you mean "nodes"?'),
        ({"backbones": ["gnc"]}, 'backbones[0] is "gnc"; did you mean'),
        ({"backbones": [{"name": "gcn", "recipe": "planetiod"}]}, 'did you mean "planetoid"?'),
        ({"backbones": [{"name": "gcn", "recipie": "pts"}]}, 'did you mean "recipe"?'),
        ({"backbones": [{"name": "gcn", "dropout": 1}]}, "backbones[0].dropout is 1"),
        ({"trials": 0}, "trials is 0; it should be greater than or equal to 1"),
        ({"seeds": True}, "seeds is True; it should be a number"),
        ({"sampler": "tpe"}, "Known: optuna, rustuna"),
        ({"split": "public"}, 'split is "public", but csbm has none; use "random"'),
        ({"datasets": ["cora"], "split": "public", "splits": 3}, "but cora has 1 public"),
        ({"corruption": {"kind": "gausian"}}, 'did you mean "gaussian"?'),
        ({"corruption": {"severity": [1]}}, 'did you mean "severities"?'),
        ({"corruption": {"severities": [0, -1]}}, "corruption.severities[1] is -1"),
        ({"corruption": {"severities": [float("nan")]}}, "corruption.severities[0] is nan"),
        ({"split": {"name": "random", "train": 0.9}}, "leave no test nodes"),
    ],
)
def test_a_fault_in_an_experiment_is_named(change, message):
    error = error_of({"experiments": [tiny_experiment(**change)]})
    assert error.startswith("study.yaml: experiments[0]")
    assert message in error


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"experiment": []}, 'experiment is not a key; did you mean "experiments"?'),
        ({}, "experiments is missing"),
        ({"experiments": [{"name": "a", "tsk": "refine"}]}, 'did you mean "task"?'),
        ({"experiments": [tiny_experiment()] * 2}, "give each its own `name`"),
        ({"experiments": [tiny_experiment()], "device": "cude"}, 'did you mean "cuda"?'),
        ({"experiments": [tiny_experiment()], "results_dir": "a{b}"}, "braces"),
    ],
)
def test_a_fault_at_the_top_is_named(config, message):
    assert message in error_of(config)


def test_numbers_that_arrive_as_text_give_the_same_jobs(tmp_path):
    def jobs(decay, trials, norm):
        backbones = [{"name": "mlp", "weight_decay": decay, "batch_norm": norm}]
        experiment = tiny_experiment(backbones=backbones, trials=trials, methods=["pts"])
        return [job.key for job in planned(tmp_path, experiment).of_stage("train", "evaluate")]

    assert jobs("5e-4", "20", "false") == jobs(0.0005, 20, False) != jobs(0.0005, 20, True)


def test_four_keys_are_enough(tmp_path):
    experiment = {"name": "x", "task": "refine", "datasets": ["digits"], "methods": ["pts"]}
    assert len(planned(tmp_path, experiment).of_stage("evaluate")) == 9


def test_the_mirror_can_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("NODEHONE_DATA_MIRROR", "http://127.0.0.1:1/data")
    config = {"experiments": [tiny_experiment()]}
    assert load_study(config).locations.mirror == "http://127.0.0.1:1/data"
    assert load_study({**config, "data_mirror": "here"}).locations.mirror == "here"


@pytest.mark.parametrize("path", sorted(ROOT.glob("workflow/presets/*.yaml")), ids=lambda p: p.stem)
def test_every_preset_is_valid(path, request, monkeypatch):
    if "file:" in path.read_text(encoding="utf-8"):
        monkeypatch.chdir(f"{request.getfixturevalue('mirror')}/cora-tape")
    assert load_study(read_config(path), path.name).designs
