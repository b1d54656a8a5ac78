"""OOD scores, their metrics and ``nodehone.ood_scores``."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics.detection import auroc, detection_scores
from nodehone.models.declaration import BACKBONES
from nodehone.models.live import LiveBackbone
from nodehone.ood.odin import odin
from nodehone.ood.propagation import propagate

from support import PATH_EDGES

RNG = np.random.default_rng(0)
TOY = load_csbm(nodes=40, classes=3, features=4, degree=2)
LOGITS, EDGES = RNG.normal(size=(40, 3)), TOY.graph.edge_index
PATH_AND_ONE = Graph.from_edge_index(PATH_EDGES, 4)
ENERGIES = np.array([-4.0, -2.0, 0.0, -4.0])
EVERYTHING = {
    "edge_index": EDGES,
    "embeddings": TOY.features,
    "labels": TOY.labels,
    "train_index": np.arange(20),
    "samples": RNG.normal(size=(4, 40, 3)),
}
SCORES = ["msp", "entropy", "energy", "mahalanobis", "mutual_information"]


def test_metrics_by_hand():
    found = detection_scores([0.1, 0.2, 0.3, 0.6], [0.4, 0.7])
    assert list(found.values()) == pytest.approx([0.875, 0.95, 0.833333, 0.5, 0.25])


def test_the_two_conventions_of_fpr95_differ_and_accept_ties():
    found = detection_scores(np.arange(1, 21), [10.5] * 2 + [30] * 18)
    assert found["auroc"] == pytest.approx(0.95)
    assert (found["fpr95_id_positive"], found["fpr95_ood_positive"]) == (0.1, 0.5)
    tied = detection_scores(np.zeros(3), np.zeros(9))
    assert list(tied.values()) == [0.5, 0.25, 0.75, 1, 1]


def test_negating_a_score_mirrors_its_auroc():
    ordinary, unusual = RNG.integers(5, size=30), RNG.integers(2, 7, size=20)
    assert auroc(-ordinary, -unusual) == pytest.approx(1 - auroc(ordinary, unusual))


@pytest.mark.parametrize("bad", [[], [[1.0]], [np.nan]])
def test_metrics_refuse_what_is_no_list_of_scores(bad):
    with pytest.raises(InputError, match="ood_scores"):
        auroc([1.0], bad)


def test_propagation_by_hand():
    assert_allclose(propagate(ENERGIES, PATH_AND_ONE, steps=1, isolated="shrink"), [-3, -2, -1, -2])
    assert_allclose(propagate(ENERGIES, PATH_AND_ONE, isolated="shrink"), [-2.5, -2, -1.5, -1])
    assert_allclose(propagate(ENERGIES, PATH_AND_ONE), [-2.5, -2, -1.5, -4])


@pytest.mark.parametrize("options", [{"steps": 0}, {"self_weight": 1}])
def test_no_steps_or_no_neighbour_weight_change_nothing(options):
    assert_array_equal(propagate(ENERGIES, PATH_AND_ONE, isolated="shrink", **options), ENERGIES)


def test_constants_survive_propagation_except_where_shrunk():
    assert_allclose(propagate(np.full(40, 3.0), TOY.graph), 3)
    shrunk = propagate(np.full(40, 3.0), TOY.graph, isolated="shrink")
    assert_allclose(shrunk, np.where(TOY.graph.degree > 0, 3, 0.75))


def test_raising_a_nodes_logits_lowers_its_energy_alone():
    raised = RNG.normal(size=40)
    for method, change in {"energy": -raised, "msp": 0, "entropy": 0}.items():
        moved = nodehone.ood_scores(LOGITS + raised[:, None], method)
        assert_allclose(moved, nodehone.ood_scores(LOGITS, method) + change)


def test_scores_by_hand_and_larger_is_more_unusual():
    logits = np.log([[9.0, 1.0], [1.0, 1.0]])
    assert_allclose(nodehone.ood_scores(logits, "msp"), [-0.9, -0.5])
    assert_allclose(nodehone.ood_scores(logits, "entropy"), [0.325083, np.log(2)], 1e-5)
    assert_allclose(nodehone.ood_scores(logits, "energy"), -np.log([10, 2]))
    assert_allclose(nodehone.ood_scores(logits, "energy", temperature=2), -2 * np.log([4, 2]))
    samples = [[[9.0, 0], [50, 0]], [[9, 0], [0, 50]]]
    found = nodehone.ood_scores(logits, "mutual_information", samples=samples)
    assert found.tolist() == [0, pytest.approx(np.log(2))]


def test_mahalanobis_against_an_explicit_inverse_with_a_class_missing():
    train = np.flatnonzero(TOY.labels != 1)[3:]
    rows, classes = TOY.features[train].astype(float), TOY.labels[train]
    means = {c: rows[classes == c].mean(axis=0) for c in (0, 2)}
    pooled = np.cov((rows - [means[c] for c in classes]).T, bias=True)
    inverse = np.linalg.inv(pooled + 1e-3 * np.trace(pooled) / 4 * np.eye(4))
    expected = [min((h - m) @ inverse @ (h - m) for m in means.values()) for h in TOY.features]
    labels = np.where(np.isin(np.arange(40), train), TOY.labels, -1)
    given = {"embeddings": TOY.features, "labels": labels, "train_index": train}
    assert_allclose(nodehone.ood_scores(LOGITS, "mahalanobis", **given), expected, 1e-6)


def test_odin_on_a_linear_model():
    network = BACKBONES.get("mlp").build(4, 3, layers=1).eval().requires_grad_(False)
    weight, bias = network.classifier.weight.numpy(), network.classifier.bias.numpy()
    probs = softmax((TOY.features @ weight.T + bias) / 2, axis=1)
    moved = TOY.features - 0.1 * np.sign((probs - np.eye(3)[probs.argmax(axis=1)]) @ weight)
    live = LiveBackbone(network, False, torch.device("cpu"), TOY)
    found = odin(live, temperature=2, step=0.1)
    assert_allclose(found, -softmax((moved @ weight.T + bias) / 2, axis=1).max(axis=1), 1e-5)
    assert (found < -probs.max(axis=1)).all()


@pytest.mark.parametrize("method", SCORES)
def test_any_score_can_be_propagated(method):
    raw = nodehone.ood_scores(LOGITS, method, **EVERYTHING)
    found = nodehone.ood_scores(LOGITS, f"{method}+propagate", steps=3, **EVERYTHING)
    assert_allclose(found, propagate(raw, TOY.graph, steps=3))


def test_confident_nodes_in_single_precision_do_not_tie():
    scores = nodehone.ood_scores(np.float32([[30, 0], [20, 0]]), "msp")
    assert scores[1] > scores[0]


def test_gnnsafe_is_the_default_and_returns_the_kind_it_was_given():
    tensor = torch.tensor(LOGITS, dtype=torch.float32, requires_grad=True)
    found = nodehone.ood_scores(tensor, edge_index=torch.as_tensor(EDGES))
    assert (found.dtype, found.shape) == (torch.float64, (40,))
    assert_allclose(found, nodehone.ood_scores(LOGITS, "energy+propagate", edge_index=EDGES), 1e-5)


def test_probabilities_serve_the_scores_that_need_no_logits():
    for given in (softmax(LOGITS, axis=1), log_softmax(LOGITS, axis=1)):
        assert_allclose(nodehone.ood_scores(given, "msp"), nodehone.ood_scores(LOGITS, "msp"))
        for method in ("energy", "gnnsafe"):
            with pytest.raises(InputError, match="probabilities"):
                nodehone.ood_scores(given, method, edge_index=EDGES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "gnnsafe"}, "`edge_index` was not given"),
        ({"method": "enrgy"}, 'did you mean "energy"'),
        ({"method": "propagate", "edge_index": EDGES}, "holds no score"),
        ({"method": "odin"}, "in a study"),
        ({"method": "energy", "temperature": 0}, "temperature is 0"),
        ({"method": "mahalanobis", "embeddings": TOY.features}, "`train_index` were not given"),
        ({"method": "msp", "embeddings": TOY.features[1:]}, "39 rows"),
        ({"method": "mutual_information", "samples": LOGITS}, r"pass \[samples, 40, 3\]"),
        ({"method": "msp", "samples": [softmax(LOGITS, axis=1)]}, "holds probabilities"),
        ({"method": "msp", "samples": [LOGITS], "sample_weights": [-1]}, "none negative"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        nodehone.ood_scores(LOGITS, **arguments)
