"""On a large graph, a part of it drops hopeless refiners. Here "large" is 3,000 nodes."""

import numpy as np
import pytest

import nodehone
from nodehone.comparison import part, screening
from nodehone.comparison.part import clustered_nodes
from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.probability import softmax

NODES = 3_000
RNG = np.random.default_rng(0)
STARTS = np.repeat(np.arange(NODES), 4)
RING = np.stack([STARTS, (STARTS + RNG.integers(1, 12, len(STARTS))) % NODES])
NOISE = RNG.standard_normal((NODES, 2))
STRETCHES = np.arange(NODES) // 60 % 2
KNOWN = RNG.random(NODES) < 0.6
ON_A_PART = "on a part of the graph"


@pytest.fixture(autouse=True)
def _small_is_large(monkeypatch):
    limits = {"LARGE_GRAPH": NODES, "_WANTED_LABELS": 300, "_FEWEST_LABELS": 100}
    for name, value in {**limits, "_FEWEST_NODES": 100}.items():
        monkeypatch.setattr(screening, name, value)
    monkeypatch.setattr(part, "_NODES_A_SEED", 50)


def compared(truth=STRETCHES, edges=RING, **options):
    probs = softmax(NOISE + np.eye(2)[truth])
    labels = np.where(KNOWN, truth, -1)
    return nodehone.compare(probs, edges, labels, **{"train": "none", "trials": 16, **options})


def refiners(result):
    return result.candidates[result.candidates.stage == "refine"].set_index("method")


def dropped(result):
    reasons = refiners(result).reason.fillna("")
    return set(reasons.index[reasons.str.contains(ON_A_PART)])


def test_a_part_keeps_most_edges_of_its_nodes():
    graph = Graph.from_edge_index(RING, NODES)
    nodes = clustered_nodes(graph, np.arange(NODES), 600, seed=0)
    assert len(np.unique(nodes)) == 600
    assert graph.subgraph(nodes).degree.sum() > 0.8 * graph.degree[nodes].sum()


def test_more_walks_start_where_components_are_small():
    pairs = Graph.from_edge_index(np.arange(NODES).reshape(-1, 2).T, NODES)
    assert len(clustered_nodes(pairs, np.arange(NODES), 600, seed=0)) == 600
    assert clustered_nodes(pairs, np.array([4, 8]), 600, seed=0).tolist() == [4, 5, 8, 9]


def test_hopeless_refiners_never_see_the_whole_graph_and_the_advice_stays(monkeypatch):
    odd = RING[:, (RING[1] - RING[0]) % 2 == 1]  # neighbours differ, so smoothing is hopeless
    screened = compared(np.arange(NODES) % 2, odd)
    assert dropped(screened) == {"appnp", "pts", "ppr_prob", "lame"}
    assert "behind stack" in refiners(screened).why["pts"]
    monkeypatch.setattr(screening, "LARGE_GRAPH", NODES + 1)
    whole = compared(np.arange(NODES) % 2, odd)
    assert not dropped(whole)
    assert screened.recommendation.chain == whole.recommendation.chain
    np.testing.assert_array_equal(screened.probs, whole.probs)


@pytest.mark.usefixtures("fresh_registry")
def test_a_refiner_that_leads_on_the_part_goes_on_and_so_does_one_that_cannot_run_there():
    truth, sizes = np.random.default_rng(1).integers(2, size=NODES), []
    probs = softmax(NOISE + np.eye(2)[truth])
    class_of = dict(zip(probs[:, 0].round(12), truth, strict=True))

    @refiner("oracle")
    def oracle(probs):
        sizes.append(len(probs))
        return 0.05 + 0.9 * np.eye(2)[[class_of[p] for p in probs[:, 0].round(12)]]

    @refiner("whole_only")
    def whole_only(probs):
        return probs.reshape(NODES, 2)

    result = compared(truth)
    assert result.recommendation.refiner == "oracle"
    assert sizes[0] <= NODES / 4
    assert sizes[1:] == [NODES]
    assert dropped(result) == {"appnp", "pts", "ppr_prob", "lame"}
    assert refiners(result).verdict["whole_only"] == "lost"


def test_methods_that_are_named_are_all_tried():
    assert not dropped(compared(methods="pts,appnp,lame,ppr_prob"))


def test_threads_change_nothing(monkeypatch):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(compared())
    assert len(dropped(results[0])) >= 2
    assert results[0].candidates.equals(results[1].candidates)


@pytest.mark.parametrize(
    "facts",
    [
        {"label_time": RNG.random(NODES), "edge_weight": RNG.uniform(1, 2, RING.shape[1])},
        {"label_group": np.arange(NODES) // 2, "label_weight": RNG.uniform(1, 2, NODES)},
        {
            "edges": np.hstack([RING, [np.arange(NODES), NODES + np.arange(NODES) // 10]]),
            "node_type": np.arange(NODES + NODES // 10) // NODES,
            "features": NOISE,
            "train": np.flatnonzero(KNOWN)[::5],
        },
    ],
    ids=["times", "groups", "context"],
)
def test_a_part_has_all_that_the_problem_has(facts):
    result = compared(**facts)
    assert dropped(result)
    assert not [text for text in result.recommendation.warnings if "Failed" in text]
    assert result.recommendation.gain > 0.1
