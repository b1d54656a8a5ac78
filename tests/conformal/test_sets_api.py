"""``predict_sets``, ``predict_intervals`` and ``growing_predictor``."""

import doctest
from importlib import import_module

import numpy as np
import pytest
import torch

import nodehone
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.method import METHODS

from support import toy_inputs

INPUTS, POOL = toy_inputs(nodes=240)
PROBS, CALIBRATION = INPUTS["probs"], POOL.index[:40]
LABELS = np.zeros(240, dtype=int)
for _role in (INPUTS["train"], INPUTS["val"], POOL):
    LABELS[_role.index] = _role.values
GIVEN = {
    "edge_index": INPUTS["graph"].edge_index,
    **{name: INPUTS[name] for name in ("features", "embeddings", "train_index", "val_index")},
}
FOR_CLASSES = [
    name
    for name, method in METHODS.entries().items()
    if method.slot in ("score", "conformal") and "regression" not in method.traits
]


def quick(name):
    return {"trials": 4, **({"epochs": 5} if name == "cfgnn" else {})}


@pytest.mark.parametrize("name", ["predict_sets", "predict_intervals", "growing_predictor"])
def test_examples(name):
    failed, attempted = doctest.testmod(import_module(f"nodehone.api.{name}"))
    assert attempted
    assert not failed


@pytest.mark.parametrize("name", [*FOR_CLASSES, "pts+temperature+daps+graphlcp"])
def test_sets_repeat_and_never_read_other_labels(name):
    before, hidden = PROBS.copy(), LABELS.copy()
    hidden[POOL.index[40:]] = -7
    sets = nodehone.predict_sets(PROBS, LABELS, CALIBRATION, name, **GIVEN, **quick(name))
    again = nodehone.predict_sets(PROBS, hidden, CALIBRATION, name, **GIVEN, **quick(name))
    assert (sets.dtype, sets.shape) == (bool, PROBS.shape)
    np.testing.assert_array_equal(sets, again)
    np.testing.assert_array_equal(PROBS, before)


@pytest.mark.parametrize("name", [name for name in FOR_CLASSES if name != "cfgnn"])
def test_works_without_edges_on_exact_zeros_and_equal_embeddings(name):
    one_hot = np.eye(3)[LABELS]
    given = {"edge_index": [], "features": np.zeros((240, 2)), "embeddings": np.ones((240, 2))}
    sets = nodehone.predict_sets(one_hot, LABELS, np.arange(200), name, **given)
    assert sets[np.arange(240), LABELS].mean() > 0.8


def test_results_do_not_depend_on_the_threads(monkeypatch):
    alone = nodehone.predict_sets(PROBS, LABELS, CALIBRATION, "graphlcp", **GIVEN)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    together = nodehone.predict_sets(PROBS, LABELS, CALIBRATION, "graphlcp", **GIVEN)
    np.testing.assert_array_equal(alone, together)


def test_tensors_masks_and_chosen_nodes():
    mask = torch.zeros(240, dtype=torch.bool).index_fill(0, torch.as_tensor(CALIBRATION), True)
    sets = nodehone.predict_sets(
        torch.as_tensor(PROBS), torch.as_tensor(LABELS), mask, test_index=[9, 2]
    )
    assert sets.dtype == torch.bool
    np.testing.assert_array_equal(sets, nodehone.predict_sets(PROBS, LABELS, CALIBRATION)[[9, 2]])


def test_ties_over_cover_unless_the_score_or_the_rule_is_randomised():
    probs, labels = np.tile([1.0, 0, 0], (5_000, 1)), np.zeros(5_000)

    def coverage(method, **options):
        return nodehone.predict_sets(probs, labels, np.arange(2_500), method, **options)[
            2_500:, 0
        ].mean()

    assert coverage("tps") == 1
    assert coverage("aps") == pytest.approx(0.9, abs=0.03)
    assert coverage("tps", smoothed=True) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("name", ["tps", "graphlcp", "callcp"])
def test_too_few_nodes_give_full_sets_and_a_warning(name):
    with pytest.warns(CalibrationSizeWarning, match="at least 9"):
        assert nodehone.predict_sets(PROBS, LABELS, CALIBRATION[:8], name, **GIVEN).all()


def test_an_option_reaches_the_method_that_it_names():
    def sets(method, **options):
        edges = GIVEN["edge_index"]
        return nodehone.predict_sets(
            PROBS, LABELS, CALIBRATION, method, edge_index=edges, **options
        )

    untouched = sets("pts+graphlcp_no_densify", pts={"restart": 1, "sharpen": 0}, restart=0.2)
    np.testing.assert_array_equal(untouched, sets("graphlcp_no_densify", restart=0.2))
    assert (untouched != sets("graphlcp_no_densify")).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"val_index": CALIBRATION[:3]}, "in val_index and calibration_index"),
        ({"train_index": CALIBRATION[:3]}, "voids the guarantee"),
        ({"method": "temperature+aps"}, "`val_index` was not given"),
        ({"method": "daps"}, "`edge_index` was not given"),
        ({"method": "rlcp"}, "`embeddings` was not given"),
        ({"method": "rlcp", "embeddings": np.ones((3, 2))}, "has 3 rows"),
        ({"method": "asp"}, 'did you mean "aps"'),
        ({"method": "graphlcp+aps"}, "cannot follow"),
        ({"method": "cqr"}, "needs values"),
        ({"method": "raps", "penality": 1}, 'did you mean "penalty"'),
        ({"method": "graphlcp", "threshold": 0.5, "edge_ratio": 2, **GIVEN}, "give one"),
        ({"miscoverage": 90}, "less than 1"),
        ({"probs": INPUTS["logits"]}, "apply softmax"),
        ({"labels": LABELS + 1}, "number them 0..2"),
        ({"calibration_index": []}, "is empty"),
    ],
)
def test_refuses(changes, message):
    arguments = {"probs": PROBS, "labels": LABELS, "calibration_index": CALIBRATION}
    with pytest.raises(ValueError, match=message):
        nodehone.predict_sets(**arguments | changes)


def test_intervals_by_hand():
    labels, nodes = np.append(np.arange(1.0, 20), np.nan), np.arange(19)
    np.testing.assert_array_equal(
        nodehone.predict_intervals(np.zeros(20), labels, nodes)[19], [-18, 18]
    )
    quantiles = torch.tensor([[0.0, 5]] * 20)
    ends = nodehone.predict_intervals(quantiles, labels, nodes, "cqr")
    assert (ends.dtype, ends[19].tolist()) == (torch.float32, [-13, 18])
    with pytest.warns(CalibrationSizeWarning):
        assert np.isinf(nodehone.predict_intervals(np.zeros(20), labels, nodes[:5])).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"calibration_index": np.arange(20)}, r"labels\[19\] is not finite"),
        ({"method": "cqr"}, "lower and an upper quantile"),
        ({"method": "aps"}, "needs classes"),
        ({"values": np.zeros((20, 4))}, r"shape \[20, 4\]"),
    ],
)
def test_intervals_refuse(changes, message):
    labels = np.append(np.arange(19.0), np.nan)
    arguments = {"values": np.zeros(20), "labels": labels, "calibration_index": np.arange(19)}
    with pytest.raises(ValueError, match=message):
        nodehone.predict_intervals(**arguments | changes)


@pytest.mark.parametrize(
    ("method", "options", "radius"),
    [
        ("stale", {}, 4),
        ("nodeex", {}, 0.4),
        ("edgeex", {}, 0.3),
        ("edgeex", {"conservative": True}, np.inf),
    ],
)
def test_growing_predictor_by_hand(method, options, radius):
    # Nodes 0 to 3 calibrate, and come to have the degrees 1, 1, 2 and 4. Node 4 has degree 2.
    edges = [[0, 1, 2, 2, 3, 3, 3, 3], [5, 5, 4, 5, 4, 5, 6, 7]]
    predictor = nodehone.growing_predictor(
        [1, 2, 3, 4],
        np.zeros(4),
        np.arange(4),
        method,
        0.26 if options else 0.3,
        regression=True,
        edge_index=[],
        **options,
    )
    ends = predictor.predict([0.1, 0.2, 0.3, 0.4, 0, 0, 0, 0], edge_index=edges)
    np.testing.assert_allclose(ends[4], [-radius, radius])


def test_growing_predictor_needs_the_earlier_nodes():
    predictor = nodehone.growing_predictor(PROBS, LABELS, CALIBRATION, "aps")
    with pytest.raises(ValueError, match="pass every node"):
        predictor.predict(PROBS[:100])
