"""Missing features, dropped edges and rewired edges."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Split
from nodehone.data.corruption import NoiseField, generator_fingerprint
from nodehone.data.sources.csbm import load_csbm

from support import planned, tiny_experiment

DATA = load_csbm(nodes=200, classes=4, features=30, degree=6)
SPLIT = Split(*np.array_split(np.arange(200), 3))
RUNGS = (0.0, 0.2, 0.5, 1.0)


def corrupted(kind, severity, dataset=DATA, draw=0, **options):
    field = NoiseField(kind, options, 7, {}, generator_fingerprint())
    return field.apply(dataset, SPLIT, severity, draw)


def pairs(dataset):
    return {(a, b) for a, b in dataset.graph.edge_index.T.tolist() if a < b}


def homophily(dataset):
    first, second = dataset.labels[dataset.graph.edge_index]
    return np.mean(first == second)


@pytest.mark.parametrize("unit", ["entry", "node"])
def test_missing_features_are_nested_and_the_rest_is_untouched(unit):
    rungs = [corrupted("missing_features", rung, unit=unit).features for rung in RUNGS]
    for severity, features in zip(RUNGS, rungs, strict=True):
        assert features.dtype == np.float32
        assert np.mean(features == 0) == pytest.approx(severity, abs=0.08)
        assert np.array_equal(features[features != 0], DATA.features[features != 0])
        if unit == "node":
            assert np.array_equal((features == 0).any(axis=1), (features == 0).all(axis=1))
    assert all((worse[milder == 0] == 0).all() for milder, worse in pairwise(rungs))


def test_the_mean_comes_from_training_nodes():
    features = corrupted("missing_features", 1.0, fill="mean").features
    assert np.allclose(features, DATA.features[SPLIT.train].mean(axis=0))


@pytest.mark.parametrize("options", [{}, {"unit": "node"}, {"fill": "mean"}])
def test_sparse_features_lose_the_same_entries(options):
    stored_sparse = replace(DATA, features=Sparse(DATA.features))
    features = corrupted("missing_features", 0.5, stored_sparse, **options).features
    assert isinstance(features, Sparse) == ("fill" not in options)
    assert features.dtype == np.float32
    assert np.array_equal(dense(features), corrupted("missing_features", 0.5, **options).features)
    assert np.array_equal(dense(stored_sparse.features), DATA.features)


def test_dropped_edges_are_nested():
    rungs = [pairs(corrupted("dropped_edges", rung)) for rung in RUNGS]
    edges = DATA.graph.num_edges
    assert list(map(len, rungs)) == [edges - round(rung * edges) for rung in RUNGS]
    assert all(worse < milder for milder, worse in pairwise(rungs))


def test_rewiring_is_nested_and_keeps_the_number_of_edges():
    clean = pairs(DATA)
    rungs = [pairs(corrupted("rewired_edges", rung)) for rung in RUNGS]
    assert {len(rung) for rung in rungs} == {len(clean)}
    assert [len(rung - clean) for rung in rungs] == [round(rung * len(clean)) for rung in RUNGS]
    for milder, worse in pairwise(rungs):
        assert milder - clean < worse - clean
        assert worse & clean < milder & clean


def test_rewiring_takes_homophily_to_chance():
    assert homophily(DATA) > 0.5
    assert homophily(corrupted("rewired_edges", 1.0)) == pytest.approx(1 / 4, abs=0.06)


@pytest.mark.parametrize("edges", [[], list(combinations(range(200), 2))])
def test_an_empty_or_complete_graph_cannot_be_rewired(edges):
    graph = Graph.from_edge_index(np.array(edges, dtype=int).reshape(-1, 2).T, 200)
    assert pairs(corrupted("rewired_edges", 1.0, replace(DATA, graph=graph))) == set(edges)


@pytest.mark.parametrize("kind", ["dropped_edges", "rewired_edges"])
def test_draws_repeat_and_differ(kind):
    first, again, second = (pairs(corrupted(kind, 0.5, draw=draw)) for draw in (0, 0, 1))
    assert first == again != second


@pytest.mark.parametrize("kind", ["missing_features", "dropped_edges", "rewired_edges"])
def test_a_share_above_one_is_refused(kind, tmp_path):
    with pytest.raises(InputError, match="goes no higher than 1"):
        planned(tmp_path, tiny_experiment(corruption={"kind": kind, "severities": [0, 2]}))
