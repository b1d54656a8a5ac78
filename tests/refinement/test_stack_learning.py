"""The parts of ``stack`` that learn from every label, and ``stack`` without a model."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import nodehone
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_LABELS, Labels
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics import accuracy, nll, roc_auc
from nodehone.pipeline.folds import folds_of
from nodehone.refinement.stacking import viewer
from nodehone.refinement.stacking.logistic import logistic_regression
from nodehone.refinement.stacking.masks import Batch, Mask, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.providers.basic import NeighbourDetails
from nodehone.refinement.stacking.providers.counts import log_odds
from nodehone.refinement.stacking.providers.structure import Structure

SIDE = 40
NODES = SIDE**2
RNG = np.random.default_rng(0)
TRAIN, VAL, TEST = np.split(RNG.permutation(NODES), [900, 1050])
EDGES = RNG.integers(NODES, size=(2, 3000))
NOISE = RNG.integers(2, size=NODES)


def stacked(probs, labels, features, edges=EDGES, **roles):
    roles = roles or {"train_index": TRAIN, "val_index": VAL}
    return nodehone.refine(probs, edges, "stack", labels=labels, features=features, **roles)


def score(probs, labels, nodes=TEST, metric=accuracy):
    return metric(probs[nodes], labels[nodes])


def memorised(labels):
    """A model that knows its training labels, and nothing else."""
    probs = np.full((NODES, 2), 0.5)
    probs[TRAIN] = 0.01 + 0.98 * np.eye(2)[labels[TRAIN]]
    return probs


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_logistic_regression_is_scikit_learns(form):
    rows = (RNG.normal(size=(3000, 4)) / 2 + 0.2).astype(np.float32)
    labels = (rows @ RNG.normal(size=(4, 3)) + RNG.gumbel(size=(3000, 3))).argmax(axis=1)
    weights = logistic_regression(form(rows), Labels(np.arange(3000), labels), 3)
    expected = LogisticRegression(C=10).fit(rows, labels).predict_proba(rows)
    np.testing.assert_allclose(softmax(rows @ weights[:-1] + weights[-1]), expected, atol=0.01)


def test_the_logistic_regression_weighs_its_labels():
    rows, labels = np.float32([[1], [1], [-1], [-1]] * 200), np.array([1, 0, 0, 1] * 200)
    known = Labels(np.arange(800), labels, np.array([3.0, 1, 3, 1] * 200))
    weights = logistic_regression(rows, known, 2)
    assert softmax(weights.sum(axis=0))[1] == pytest.approx(0.75, abs=0.01)


def test_rare_words_outside_the_main_axes_are_read():
    """Each node has one of 100 words that give its class away, among louder topics."""
    word = RNG.integers(100, size=NODES)
    topics = np.repeat(RNG.random((NODES, 50)) < 0.05, 8, axis=1)
    features = sparse.csr_array(np.hstack([topics, np.eye(100)[word]]))
    assert score(stacked(memorised(word % 2), word % 2, features), word % 2) > 0.9


def test_the_trees_read_each_column_of_a_wide_table():
    features = RNG.normal(size=(NODES, 60))
    labels = (np.abs(features[:, 40]) > 0.67).astype(int)
    assert score(stacked(None, labels, features, val_index=TRAIN), labels) > 0.95


def test_training_labels_teach_what_the_validation_labels_are_too_few_for():
    features = RNG.normal(size=(NODES, 2))
    labels = (np.square(features).sum(axis=1) > 1.39).astype(int)
    alone = stacked(memorised(labels), labels, features, val_index=VAL)
    assert (
        score(alone, labels)
        < 0.7
        < 0.9
        < score(stacked(memorised(labels), labels, features), labels)
    )


def test_on_labels_that_are_noise_nothing_is_learned_from_a_model_that_memorised_them():
    matching = np.arange(NODES).reshape(2, -1)
    refined = stacked(memorised(NOISE), NOISE, RNG.normal(size=(NODES, 8)), matching)
    for nodes in (VAL, TEST):
        assert score(refined, NOISE, nodes) < 0.5 + 3 * np.sqrt(0.25 / len(nodes))
        assert np.log(2) - 0.02 < score(refined, NOISE, nodes, nll) < np.log(2) + 0.06


def minefield():
    """Half of the cells show how many of their eight neighbours are mines."""
    row, column = np.divmod(np.arange(NODES), SIDE)
    near = np.maximum(*(np.abs(each[:, None] - each) for each in (row, column))) == 1
    mines = (np.random.default_rng(1).random(NODES) < 0.2).astype(int)
    shown = np.where(NOISE, near @ mines + 1, 0)
    return mines, np.eye(shown.max() + 1)[shown], np.array(near.nonzero())


def test_features_that_count_the_neighbours_classes_are_solved_together():
    mines, features, edges = minefield()
    refined = stacked(None, mines, features, edges, val_index=TRAIN)
    assert score(refined, mines, metric=roc_auc) > 0.98


def test_a_count_by_hand():
    """It is close to 1 of 2, and the first is known to be 1. So the second is 0."""
    odds = log_odds(
        sparse.csr_array([[1, 1]]), np.zeros(1), np.array([10.0]), np.array([1, np.nan]), 0.5
    )
    assert odds[1] == pytest.approx(-10 * (1**2 - 0**2) / 2)


def test_with_every_part_a_folds_labels_reach_no_row_of_that_fold():
    (mines, features, edges), fold = minefield(), VAL[folds_of(VAL) == 3]
    changed = mines.copy()
    changed[fold] = 1 - changed[fold]
    before, after = (stacked(memorised(mines), each, features, edges) for each in (mines, changed))
    assert np.flatnonzero((before == after).all(axis=1)).tolist() == sorted(fold)


def test_a_stored_chain_learns_nothing_anew(tmp_path, monkeypatch):
    mines, features, edges = minefield()
    given = {"train_index": TRAIN, "val_index": VAL, "features": features}
    chain = nodehone.fit("stack", memorised(mines), edges, mines, **given)
    assert chain.pipeline.params["stack"]["teacher"].keys() == {"linear", "trees"}
    chain.write(tmp_path / "chain.npz")
    expected = stacked(memorised(mines), mines, features, edges)
    for name in ("own_model", "counts"):
        monkeypatch.setattr(viewer.PROVIDERS.get(name), "learn", None)
    applied = nodehone.apply(tmp_path, memorised(mines), edges, features=features)
    np.testing.assert_allclose(applied.probs, expected, atol=1e-5)


def test_the_teacher_keeps_a_group_in_one_fold():
    """Partners share a label that is noise, so split partners would teach it to copy them."""
    pairs = np.arange(NODES).reshape(-1, 2)
    graph, labels = Graph.from_edge_index(pairs.T, NODES), NOISE[np.arange(NODES) // 2]
    around, rng = Neighbourhoods(np.full((NODES, 2), 0.5), graph, None), np.random.default_rng(0)
    (masked,) = Masks(around, [Labels(pairs[:, 0], labels[::2])], [Mask(pairs[:, 1], [0])])
    confidence = []
    for group in (None, np.arange(NODES) // 2):
        train = Labels(np.arange(NODES), labels, group=group)
        taught = viewer.Viewer.fit(around, rng).taught(around, train, np.arange(NODES), rng)
        logits = taught.views(Batch(masked, slice(None))).by_class[:, -1]
        confidence.append(softmax(logits)[np.arange(len(pairs)), labels[1::2]].mean())
    assert confidence[1] < 0.6 < 0.9 < confidence[0]


def test_the_structure_of_a_triangle_with_a_tail_by_hand():
    graph = Graph.from_edge_index([[0, 1, 2, 2], [1, 2, 0, 3]], 5)
    around = Neighbourhoods(np.full((5, 2), 0.5), graph, None)
    (masked,) = Masks(around, [NO_LABELS], [Mask(np.array([2, 4]), [0])])
    (columns,) = Structure().views(Batch(masked, slice(None))).structure
    least, greatest, deviation, _, _, clustering, of_neighbours = columns[0]
    expected = [np.log(2), np.log(3), np.log([3, 3, 2]).std(), 1 / 3, 2 / 3]
    np.testing.assert_allclose(
        [least, greatest, deviation, clustering, of_neighbours], expected, 1e-5
    )
    assert not columns[1].any()


def test_without_a_model_it_starts_from_the_features_or_from_the_labels_alone():
    data = load_csbm(nodes=NODES, classes=3, features=6)
    edges, known = data.graph.edge_index, {"val_index": TRAIN[:300]}
    both, graph_only, features_only = (
        score(stacked(None, data.labels, features, ends, **known), data.labels)
        for features, ends in [(data.features, edges), (None, edges), (data.features, [])]
    )
    assert both > max(graph_only, features_only)
    assert min(graph_only, features_only) > 0.5


def test_the_trees_read_the_known_labels_around_a_node_but_not_around_a_hub():
    """Node 0 is the centre of a star with 40 leaves."""
    graph = Graph.from_edge_index([[0] * 40, range(1, 41)], 41)
    around = Neighbourhoods(np.full((41, 2), 0.5), graph, None)
    known = Labels(np.arange(20), np.ones(20, int))
    (masked,) = Masks(around, [known], [Mask(np.array([0, 40]), [0])])
    _, votes, near = NeighbourDetails().views(Batch(masked, slice(None))).details
    assert votes.tolist() == [[0, 0], [0, 1]]
    np.testing.assert_allclose(near[:, 0], [0, (1 + 21 / 22) / 2], 1e-6)
