"""``nodehone.refine`` and ``nodehone.tune`` as a user meets them."""

import doctest
import re
from importlib import import_module

import numpy as np
import pytest
import torch

import nodehone

from support import PATH_EDGES, toy_inputs

Q = np.array([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]])


@pytest.fixture(scope="module")
def problem():
    inputs, test = toy_inputs(nodes=600)
    labels = np.empty(600, dtype=int)
    for part in (inputs["train"], inputs["val"], test):
        labels[part.index] = part.values
    return inputs["probs"], inputs["graph"].edge_index, labels, inputs["val_index"]


def test_the_docstring_example_runs():
    outcome = doctest.testmod(import_module("nodehone.api.refine"))
    assert (outcome.attempted, outcome.failed) == (1, 0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_tensor_gives_a_tensor_of_its_precision(dtype):
    probs = torch.tensor(Q, dtype=dtype, requires_grad=True)
    refined = nodehone.refine(probs, torch.tensor(PATH_EDGES))
    assert refined.dtype == dtype
    np.testing.assert_allclose(refined.double(), nodehone.refine(Q, PATH_EDGES), atol=0.01)


def test_read_only_transposed_and_integer_arrays_work():
    probs = np.asfortranarray(Q, dtype=np.float32)
    probs.setflags(write=False)
    refined = nodehone.refine(probs, PATH_EDGES.astype(np.uint8))
    assert refined.dtype == np.float32
    np.testing.assert_allclose(refined, nodehone.refine(Q, PATH_EDGES.astype(float)), atol=1e-6)
    one_hot = nodehone.refine(np.array([[1, 0], [0, 1], [1, 0]]), PATH_EDGES)
    np.testing.assert_allclose(one_hot.sum(axis=1), 1)


def test_a_second_graph_gets_its_own_result():
    first = nodehone.refine(Q, PATH_EDGES)
    assert not np.allclose(nodehone.refine(Q, [[0], [2]]), first)
    np.testing.assert_array_equal(nodehone.refine(Q, PATH_EDGES), first)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probs": [[0.5, 0.5], [np.nan, 1], [1, 0]]}, "probs[1, 0] is nan"),
        ({"probs": [[0.5, 0.5], [1, 0], [1.2, -0.2]]}, "probs[2, 1] is -0.2"),
        ({"probs": 3 * Q}, "sums to 3; rows must sum to 1. If these are logits"),
        ({"probs": Q[None]}, "probs has shape [1, 3, 2]; pass [nodes, classes]"),
        ({"probs": [[1], [0.5, 0.5]]}, "rows of different lengths"),
        ({"probs": None}, "probs holds None"),
        ({"edge_index": [[1, 2], [2, 3]]}, "names node 3, but there are 3 nodes"),
        ({"edge_index": [[0], [-1]]}, "names node -1"),
        ({"edge_index": [[0, 1, 2]] * 4}, "has shape [4, 3]; pass [2, edges]"),
        ({"edge_index": [[0.5], [1]]}, "edge_index holds 0.5"),
        ({"method": "apnp"}, 'method is "apnp"; did you mean "appnp"?'),
        ({"restart": 1.5}, "pts.restart is 1.5; it should be less than or equal to 1"),
        ({"sharpen": np.inf}, "it should be a finite number"),
        ({"steps": 2.5}, "pts.steps is 2.5"),
        ({"step": 2}, 'unknown key "step"; did you mean "steps"?'),
        ({"method": "correct_smooth"}, "`labels` and `train_index` were not given"),
    ],
)
def test_refine_names_what_is_wrong(change, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        nodehone.refine(**{"probs": Q, "edge_index": PATH_EDGES, **change})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"val_index": []}, "val_index is empty"),
        ({"val_index": [False] * 3}, "val_index is empty"),
        ({"val_index": [True, False]}, "a mask of 2 entries"),
        ({"val_index": [0, 7]}, "val_index names node 7"),
        ({"val_index": [0, 1, 1]}, "If it is a mask of 0s and 1s"),
        ({"labels": [0, 1]}, "labels has shape [2]"),
        ({"labels": [0, 2, 1]}, "labels[val_index] holds the class 2"),
        ({"labels": [0, np.nan, 1]}, "labels[val_index] holds nan"),
        ({"trials": 0}, "tune.trials is 0"),
        ({"sampler": "optuma"}, 'did you mean "optuna"?'),
        ({"train_index": [1, 2]}, "Node 1 is in train_index and val_index"),
    ],
)
def test_tune_names_what_is_wrong(change, message):
    arguments = {"probs": Q, "edge_index": PATH_EDGES, "labels": [0, 1, 1], "val_index": [0, 1]}
    with pytest.raises(ValueError, match=re.escape(message)):
        nodehone.tune(**{**arguments, **change})


@pytest.mark.parametrize("sampler", ["rustuna", "optuna"])
@pytest.mark.parametrize("method", ["appnp", "ppr_prob", "pts"])
def test_tuning_helps_and_its_params_give_its_score(problem, method, sampler):
    probs, edges, labels, val = problem
    tuned = nodehone.tune(*problem, method, trials=40, sampler=sampler)
    refined = nodehone.refine(probs, edges, method, **tuned.params)
    assert tuned.score == nodehone.metrics.accuracy(refined[val], labels[val])
    assert len(tuned.trials) == 40
    assert tuned.trials[0].value == nodehone.metrics.accuracy(probs[val], labels[val])
    assert tuned.score > tuned.trials[0].value + 0.03


def test_tuning_reads_only_validation_labels_and_repeats_by_seed(problem):
    probs, edges, labels, val = problem
    hidden = np.full(len(labels), np.nan)
    hidden[val] = labels[val]
    mask = ~np.isnan(hidden)
    tuned = nodehone.tune(*problem, trials=60, sampler="rustuna")
    assert nodehone.tune(probs, edges, hidden, mask, trials=60, sampler="rustuna") == tuned
    assert nodehone.tune(*problem, trials=60, seed=1, sampler="rustuna").trials != tuned.trials
    swept = nodehone.tune(*problem, trials=60, sampler="sweep")
    assert nodehone.tune(probs, edges, hidden, mask, trials=60, seed=1) == swept


def test_changing_nothing_wins_a_tie():
    tuned = nodehone.tune(Q, [], [0, 1, 1], [0, 1, 2], trials=30)
    assert tuned.params == {"restart": 1, "steps": 1, "sharpen": 0}


def test_a_fixed_parameter_is_not_searched(problem):
    tuned = nodehone.tune(*problem, trials=20, restart=0.25, sampler="rustuna")
    assert {trial.params["restart"] for trial in tuned.trials} == {0.25}
    assert len({trial.params["steps"] for trial in tuned.trials}) > 5
