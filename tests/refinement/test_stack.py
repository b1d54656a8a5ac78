"""``stack``: no label leaks, it finds what is there, and it survives what is missing."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse

import nodehone
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics import accuracy, balanced_accuracy, nll
from nodehone.pipeline.folds import folds_of
from nodehone.pipeline.inputs import method_inputs
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.refinement.stacking.heads.linear import _Loss
from nodehone.refinement.stacking.masks import Batch, Mask, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import HEADS, PROVIDERS
from nodehone.refinement.stacking.viewer import Viewer
from nodehone.store.fitted_chain import FittedChain

from support import PATH_EDGES, TINY_GRAPH, planned, query, run_study, tiny_experiment

NODES = 900
TRAIN, VAL, TEST = np.split(np.random.default_rng(0).permutation(NODES), [100, 350])
# With this many validation labels the trees take part.
MANY, REST = np.append(VAL, TEST[:200]), TEST[200:]
GRAPH = load_csbm(nodes=NODES, classes=3, features=6)
LABELS, EDGES = GRAPH.labels, GRAPH.graph.edge_index
SIDES = np.arange(NODES) % 2


def weak(labels, strength=1.0):
    """A calibrated prediction."""
    noise = np.random.default_rng(1).normal(size=(len(labels), labels.max() + 1))
    return softmax(strength * (noise + strength * np.eye(labels.max() + 1)[labels]))


def random_edges(count, joining=None, seed=2):
    """With ``joining``, all edges join the two ``SIDES``, or none does."""
    ends = np.random.default_rng(seed).integers(NODES, size=(2, count))
    if joining is not None:
        ends[1] += (ends[0] + ends[1] + joining) % 2
    return ends % NODES


def stacked(probs=None, edges=EDGES, labels=LABELS, **given):
    roles = {"train_index": TRAIN, "val_index": VAL} | given
    probs = weak(LABELS) if probs is None else probs
    return nodehone.refine(probs, edges, "stack", labels=labels, **roles)


def fitted(probs, edges, labels, **given):
    return nodehone.fit("stack", probs, edges, labels, **{"val_index": VAL} | given)


def score(probs, labels=LABELS, nodes=TEST, metric=accuracy):
    return metric(probs[nodes], labels[nodes])


@pytest.mark.parametrize("val", [VAL, MANY], ids=["linear", "with trees"])
def test_on_labels_that_are_noise_the_validation_nodes_stay_at_chance(val):
    """On a matching, a label that was put in would come straight back."""
    noise = np.random.default_rng(3).integers(3, size=NODES)
    refined = stacked(edges=np.arange(NODES).reshape(2, -1), labels=noise, val_index=val)
    assert score(refined, noise, val) < 1 / 3 + 3 * np.sqrt(2 / 9 / len(val))
    assert score(refined, noise, val, nll) > np.log(3) - 0.02


def test_a_folds_labels_reach_no_row_of_that_fold_and_all_other_rows():
    fold = MANY[folds_of(MANY) == 2]
    changed = LABELS.copy()
    changed[fold] = (changed[fold] + 1) % 3
    before, after = (
        stacked(labels=labels, val_index=MANY, features=GRAPH.features)
        for labels in (LABELS, changed)
    )
    assert np.flatnonzero((before == after).all(axis=1)).tolist() == sorted(fold)


def test_neither_other_labels_nor_the_order_of_the_known_ones_change_the_output():
    changed = LABELS.copy()
    changed[TEST] = 0
    other = stacked(labels=changed, train_index=TRAIN[::-1], val_index=VAL[::-1])
    np.testing.assert_array_equal(other, stacked())


def views_under(masks, probs, graph, groups):
    around = Neighbourhoods(probs, graph, None)
    viewer = Viewer.fit(around, None)
    return [viewer.views(Batch(each, slice(None))) for each in Masks(around, groups, masks)]


def test_views_on_a_path_by_hand():
    """Node 0 is known, so π is (2/3, 1/3). Each view is given as its two classes' difference."""
    probs = np.array([[0.5, 0.5], [0.25, 0.75], [0.1, 0.9]])
    graph, known = Graph.from_edge_index(PATH_EDGES, 3), Labels(np.array([0]), np.array([0]))
    (views,) = views_under([Mask(np.array([1]), [0])], probs, graph, [known])
    found = views.by_class[0] @ [1, -1]
    near = np.array([1 + 0.1 + 2 / 3, 0.9 + 1 / 3]) / 3
    expected = {
        0: np.log(1 / 3),
        1: -0.5,
        2: near[0] - near[1],
        3: np.log((near[0] + 0.025) / (near[1] + 0.025)),
        4: (0.2 - 1 / 3 * 2) / np.sqrt(3),
        9: np.log(5),
        10: np.log(2),
        12: (np.log(0.125 / 0.925) - 2 * np.log(0.275 / 0.775)) / 3 / np.sqrt(3),
    }
    np.testing.assert_allclose(found[list(expected)], list(expected.values()), atol=1e-6)
    np.testing.assert_allclose(views.degrees[0], np.log([3, 2, 2]), atol=1e-6)


@pytest.mark.parametrize("classes", [3, 12], ids=["in lanes", "one at a time"])
def test_far_views_are_those_of_the_papers_refiners(classes):
    labels = np.arange(NODES) % classes
    probs, groups = weak(labels), [Labels(n, labels[n]) for n in (TRAIN, VAL)]
    found = views_under([Mask(TEST, [1]), Mask(TEST, [0, 1])], probs, GRAPH.graph, groups)
    for known, views in zip([VAL, np.append(TRAIN, VAL)], found, strict=True):
        beliefs = probs.copy()
        beliefs[known] = np.eye(classes)[labels[known]]
        for view, sharpen in ((6, 0), (7, 2)):
            spread = nodehone.refine(beliefs, EDGES, "pts", restart=0.1, steps=10, sharpen=sharpen)
            expected = np.log(spread[TEST] + 0.05 / classes)
            expected -= expected.mean(axis=1, keepdims=True)
            np.testing.assert_allclose(views.by_class[:, view], expected, atol=1e-4)


PARTS = """
from dataclasses import dataclass
import numpy as np
from nodehone.refinement.stacking.parts import Evidence, Head, ViewProvider

class Parity(ViewProvider, name="parity"):
    family, phrase = "parity", "whether a node's number is odd"

    def views(self, batch):
        return Evidence([np.eye(2)[batch.nodes % 2]])

@dataclass(frozen=True)
class Prior(Head, name="prior"):
    family, phrase = "prior", "the classes' shares"
    offsets: np.ndarray

    @classmethod
    def fit(cls, views, before, labels, seed):
        return cls(np.log(np.bincount(labels.values) / len(labels)))

    def logits(self, views, before):
        return before + self.offsets
"""


def test_one_file_adds_a_family_of_views_or_a_head(tmp_path, monkeypatch):
    for registry in (PROVIDERS, HEADS):
        monkeypatch.setattr(registry, "_entries", registry.entries())
    given = (np.full((NODES, 2), 0.5), random_edges(900))
    experiment = tiny_experiment(methods=["stack"])
    plain, jobs = fitted(*given, SIDES), planned(tmp_path, experiment).of_stage("evaluate")
    before = nodehone.apply(plain, *given).probs

    (tmp_path / "parts.py").write_text(PARTS)
    fitted(*given, SIDES, plugins=[tmp_path / "parts.py"]).write(tmp_path / "chain.npz")
    applied = nodehone.apply(tmp_path, *given)
    assert score(before, SIDES) < 0.6 < 0.99 < score(applied.probs, SIDES)
    assert "prior" in FittedChain.read(tmp_path).pipeline.params["stack"]["gains"]
    np.testing.assert_array_equal(nodehone.apply(plain, *given).probs, before)
    assert planned(tmp_path, experiment).of_stage("evaluate")[0].key != jobs[0].key


def test_the_linear_heads_derivatives_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    arrays = (rng.normal(size=shape) for shape in ((20, 3), (20, 3, 4), (20, 2)))
    problem = _Loss(*arrays, rng.integers(3, size=20), rng.uniform(0, 2, size=20))
    weights = rng.normal(size=10) / 3

    def derivatives(weights):
        probs = problem.loss(weights)[1]
        return problem.gradient(probs), problem.hessian(probs)

    for order, lower in enumerate([lambda w: problem.loss(w)[0], lambda w: derivatives(w)[0]]):
        numeric = optimize.approx_fprime(weights, lower)
        np.testing.assert_allclose(derivatives(weights)[order], numeric, atol=1e-4)


def test_it_gains_where_every_edge_joins_the_classes_and_pts_cannot():
    """The edges are a matching, as with longer paths PtS would gain from every second step."""
    probs, edges = weak(SIDES, 0.5), np.arange(NODES).reshape(-1, 2).T
    pts = nodehone.refine(probs, edges, "pts", labels=SIDES, val_index=VAL, trials=30)
    assert score(pts, SIDES) < score(probs, SIDES) + 0.02
    assert score(stacked(probs, edges, SIDES), SIDES) > score(probs, SIDES) + 0.15
    assert score(stacked(probs, random_edges(2700, joining=True), SIDES), SIDES) > 0.95


def test_with_shuffled_edges_it_loses_nothing_that_matters():
    probs, refined = weak(LABELS), stacked(edges=random_edges(2700))
    assert score(refined) > score(probs) - 0.02
    assert score(refined, metric=nll) < score(probs, metric=nll) + 0.02


def test_weights_tell_true_edges_from_false_in_any_unit():
    edges = np.hstack([random_edges(1800, joining=False), random_edges(1800, True, seed=3)])
    weights, probs = np.repeat([1.0, 0.01], 1800), weak(SIDES, 0.5)
    weighted = stacked(probs, edges, SIDES, edge_weight=weights)
    assert score(stacked(probs, edges, SIDES), SIDES) < 0.75 < 0.9 < score(weighted, SIDES)
    scaled = stacked(probs, edges, SIDES, edge_weight=1024 * weights)
    np.testing.assert_allclose(scaled, weighted, atol=1e-3)


def test_direction_is_read_on_request():
    """The edges are random, but those between the sides all leave side 0."""
    edges = random_edges(3600)
    edges = np.where(SIDES[edges[0]] > SIDES[edges[1]], edges[::-1], edges)
    probs = weak(SIDES, 0.5)
    directed = stacked(probs, edges, SIDES, directed=True)
    assert score(stacked(probs, edges, SIDES), SIDES) < 0.75 < 0.85 < score(directed, SIDES)


@pytest.mark.parametrize("width", [1, 40], ids=["narrow", "wide and sparse"])
def test_the_neighbours_features_are_read(width):
    edges, rng = random_edges(1800), np.random.default_rng(4)
    signal = rng.normal(size=NODES)
    labels = (Graph.from_edge_index(edges, NODES).neighbor_mean() @ signal > 0).astype(int)
    features = signal[:, None] + 0.3 * rng.normal(size=(NODES, width))
    given = {"features": sparse.csr_array(features) if width > 1 else features}
    with_them, without = (
        score(stacked(np.full((NODES, 2), 0.5), edges, labels, use_features=use, **given), labels)
        for use in (True, False)
    )
    assert without < 0.7 < 0.85 < with_them


def test_a_known_label_does_not_hide_its_nodes_prediction_from_the_neighbours():
    """Most nodes are known, and a prediction tells only of the neighbours' labels, and faintly."""
    edges, labels = random_edges(2700), np.random.default_rng(7).integers(2, size=NODES)
    told = Graph.from_edge_index(edges, NODES).neighbor_mean() @ (np.eye(2)[labels] - 0.5)
    given = {"train_index": np.append(TRAIN, TEST[:350])}
    assert score(stacked(0.5 + 0.02 * told, edges, labels, **given), labels, TEST[350:]) > 0.8


def test_trees_find_what_no_weighted_sum_can():
    features = np.random.default_rng(5).normal(size=(NODES, 1))
    labels = (np.abs(features[:, 0]) > 0.67).astype(int)
    given = (np.full((NODES, 2), 0.5), random_edges(900), labels)
    chain = fitted(*given, val_index=MANY, features=features)
    assert score(nodehone.apply(chain, *given[:2], features=features).probs, labels, REST) > 0.9
    assert next(iter(chain.pipeline.params["stack"]["gains"])) == "trees"


def test_a_balanced_objective_keeps_the_rare_class():
    labels = (np.arange(NODES) % 10 == 0).astype(int)
    plain, balanced = (
        stacked(weak(labels), random_edges(900), labels, objective=objective)
        for objective in ("accuracy", "balanced_accuracy")
    )
    assert score(balanced, labels, metric=balanced_accuracy) > 0.05 + score(
        plain, labels, metric=balanced_accuracy
    )


def with_weights(probs, val):
    graph = Graph.from_edge_index(np.empty((2, 0)), len(probs))
    inputs = Inputs().with_values(graph=graph, probs=probs)
    inputs = method_inputs(inputs, Target.numbered(2), seed=0, train=None, val=val)
    return (
        Pipeline().extend((Step(METHODS.get("stack")),), inputs, Budget()).apply(inputs).prediction
    )


def test_weights_undo_a_sample_that_favours_the_rare_class():
    labels = (np.arange(5000) % 10 == 0).astype(int)
    nodes = np.flatnonzero(np.arange(5000) % 10 <= 1)
    val = Labels(nodes, labels[nodes], np.where(labels[nodes], 1.0, 9.0))
    shares = [
        with_weights(weak(labels), each)[:, 1].mean() for each in (val, replace(val, weight=None))
    ]
    assert shares[0] == pytest.approx(0.1, abs=0.015)
    assert shares[1] > 0.25


def test_heavy_labels_outvote_light_ones_of_the_same_classes():
    """The model is right on the heavy half of the labels, and wrong on the light half."""
    truth = np.arange(2000) % 2
    heavy = np.arange(2000) % 4 < 2
    val = Labels(np.arange(2000), np.where(heavy, truth, 1 - truth), np.where(heavy, 9.0, 1.0))
    refined = with_weights(0.3 + 0.4 * np.eye(2)[truth], val)
    assert refined[np.arange(2000), truth].mean() == pytest.approx(0.9, abs=0.02)


def test_the_control_spreads_no_validation_label():
    """Each node has one partner, of its own class."""
    edges, probs = np.arange(NODES).reshape(-1, 2).T, np.full((NODES, 2), 0.5)
    labels = np.repeat(np.random.default_rng(6).integers(2, size=NODES // 2), 2)
    partners = TEST[np.isin(TEST ^ 1, VAL)]
    assert score(stacked(probs, edges, labels), labels, partners) == 1
    assert score(stacked(probs, edges, labels, spread_val=False), labels, partners) < 0.65


def test_it_says_what_it_learned():
    probs, edges = weak(SIDES, 0.5), random_edges(900, joining=True)
    chain = fitted(probs, edges, SIDES, val_index=MANY)
    learned, refined = chain.pipeline.params["stack"], nodehone.apply(chain, probs, edges).probs
    fall = score(probs, SIDES, MANY, nll) - score(refined, SIDES, MANY, nll)
    assert sum(learned["gains"].values()) == pytest.approx(fall, abs=1e-3)
    assert learned["gains"]["prediction"] < fall / 5
    assert np.sign(learned["affinity"]).tolist() == [[-1, 1], [1, -1]]


@pytest.mark.parametrize(
    "given",
    [
        {"val_index": VAL[LABELS[VAL] != 2]},
        {"train_index": None},
        {"edges": EDGES[:, EDGES.min(axis=0) >= 200]},
        {"features": np.ones((NODES, 2))},
    ],
    ids=["absent class", "no training", "isolated", "constant features"],
)
def test_it_still_gains_without_something(given):
    assert score(stacked(**given)) > score(weak(LABELS)) + 0.05


def test_a_class_too_rare_for_many_labels_does_not_stop_it():
    probs = np.column_stack([0.999 * weak(LABELS), np.full(NODES, 0.001)])
    assert score(stacked(probs, val_index=MANY), nodes=REST) > score(probs, nodes=REST) + 0.05


@pytest.mark.parametrize("count", [1, 3])
def test_fewer_labels_than_folds_give_probabilities(count):
    refined = stacked(val_index=VAL[:count], train_index=None)
    np.testing.assert_allclose(refined.sum(axis=1), 1)
    assert score(refined) > score(weak(LABELS)) - 0.1


def test_300_classes():
    data = load_csbm(nodes=NODES, classes=300, features=2, degree=4, homophily=0.9)
    probs = weak(data.labels, 2)
    refined = stacked(probs, data.graph.edge_index, data.labels, val_index=VAL[:60])
    assert score(refined, data.labels) > score(probs, data.labels) + 0.2


def test_a_stored_chain_gives_the_same_output_and_refuses_other_inputs(tmp_path):
    given = {"train_index": TRAIN, "val_index": MANY, "features": GRAPH.features}
    fitted(weak(LABELS), EDGES, LABELS, **given).write(tmp_path / "chain.npz")
    with np.load(tmp_path / "chain.npz", allow_pickle=False) as file:
        assert all(np.asarray(file[name]).dtype != object for name in file)

    def applied(features):
        return nodehone.apply(tmp_path / "chain.npz", weak(LABELS), EDGES, features=features)

    np.testing.assert_allclose(applied(GRAPH.features).probs, stacked(**given), atol=1e-5)
    with pytest.raises(InputError, match="6 features for each node, but these have 2"):
        applied(GRAPH.features[:, :2])


def test_sets_after_stack_cover_within_their_band_and_are_smaller(tmp_path):
    keys = {"task": "conformal", "backbones": ["logistic"], "methods": ["tps", "stack+tps"]}
    run_study(tmp_path, tiny_experiment(datasets=[TINY_GRAPH | {"nodes": 900}], **keys))
    assert query(tmp_path, "SELECT verdict FROM coverage_checks") == [("holds",)] * 2
    sql = "SELECT method FROM leaderboard WHERE metric = 'set_size' ORDER BY mean"
    assert query(tmp_path, sql) == [("stack+tps",), ("tps",)]
