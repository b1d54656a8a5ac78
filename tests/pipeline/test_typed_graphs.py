"""Relations, context nodes and missing features, for every method."""

import numpy as np
import pytest
from scipy import sparse

import nodehone
from nodehone.core.chain import Step
from nodehone.core.context import with_context, with_zero_rows
from nodehone.core.dataset import Dataset, dense
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS, PREDICTION_SLOTS
from nodehone.core.missing import filled, with_gaps_marked
from nodehone.core.options import declared_options
from nodehone.core.typed import typed_graph
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.store.artifacts import read_dataset, write_dataset

from support import ROOT, toy_inputs

# Accounts 0 and 1 share device 3, whose maker is 5. Account 2 pays account 0. Device 4 is unused.
EDGES, EDGE_TYPE = np.array([[0, 1, 3, 2], [3, 3, 5, 0]]), np.array([0, 0, 1, 2])
NODE_TYPE = np.array([0, 0, 0, 1, 1, 2])
TYPES = {"edge_type": EDGE_TYPE, "node_type": NODE_TYPE}
GRAPH, _ = typed_graph(EDGES, 3, **TYPES, relation_names=["uses", "made by", "pays"])
PROBS = np.array([[1.0, 0], [0.5, 0.5], [0, 1]])


def pairs(graph):
    return [tuple(edge) for edge in graph.edge_index.T.tolist() if edge[0] < edge[1]]


def relations(graph):
    return {name: pairs(each) for name, each in graph.relations.items()}


def test_the_graph_keeps_its_relations_and_kinds_of_node():
    assert relations(GRAPH) == {"uses": [(0, 3), (1, 3)], "made by": [(3, 5)], "pays": [(0, 2)]}
    assert (GRAPH.context, GRAPH.num_edges) == ({"type 1": 2, "type 2": 1}, 4)


def test_a_context_node_takes_the_mean_of_its_nearer_neighbours():
    expected = [*PROBS, [0.75, 0.25], [0.5, 0.5], [0.75, 0.25]]
    np.testing.assert_allclose(with_context(PROBS, GRAPH), expected)


def test_messages_pass_through_context_nodes():
    refined = nodehone.refine(PROBS, EDGES, "pts", **TYPES)
    whole = nodehone.refine(with_context(PROBS, GRAPH), EDGES, "pts")
    np.testing.assert_allclose(refined, whole[:3])
    assert refined[1, 0] > 0.5


def test_the_types_may_be_interleaved():
    number = np.array([1, 3, 5, 0, 4, 2])  # each kind keeps its own order
    node_type, features = np.empty(6, int), np.empty((6, 1))
    node_type[number], features[number] = NODE_TYPE, np.arange(6.0)[:, None]
    known = {"labels": [0, 0, 1], "val_index": [0, 1, 2], "edge_type": EDGE_TYPE}
    mixed, in_order = (
        nodehone.refine(PROBS, edges, "stack", node_type=kinds, features=rows, **known)
        for edges, kinds, rows in [
            (number[EDGES], node_type, features),
            (EDGES, NODE_TYPE, np.arange(6.0)[:, None]),
        ]
    )
    np.testing.assert_array_equal(mixed, in_order)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"node_type": [0, 0, 1, 1, 1, 2]}, "gives 2 nodes the type 0, but 3 nodes are predicted"),
        ({"node_type": [0, 0, 0, 1, 1]}, "names node 5, but there are 5 nodes"),
        ({"node_type": None}, "names node 5, but there are 3 nodes"),
        ({"edge_type": [0, 1]}, "edge_type has 2 entries; pass one for each of the 4 edges"),
        ({"edge_type": [0, 0, -1, 1]}, "edge_type holds -1"),
        ({"features": np.ones((4, 2))}, "each of the 3 predicted nodes, or of all 6 nodes"),
    ],
)
def test_types_that_do_not_fit_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        nodehone.refine(PROBS, EDGES, **TYPES | given)


def test_other_edges_and_a_subgraph_keep_the_types():
    changed = GRAPH.with_edges(np.array([[0, 3, 1], [3, 5, 2]]))
    assert relations(changed) == {"uses": [(0, 3), (1, 2)], "made by": [(3, 5)], "pays": []}
    assert changed.context == GRAPH.context
    part = GRAPH.subgraph(np.array([1, 0, 3]))
    assert (relations(part)["uses"], part.context) == ([(0, 2), (1, 2)], {"type 1": 1})


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_missing_value_becomes_its_columns_mean(form):
    features = form(np.array([[1, np.nan, np.nan], [0, 4, np.nan], [2, 0, np.nan]]))
    assert dense(filled(features)).tolist() == [[1, 2, 0], [0, 4, 0], [2, 0, 0]]
    assert dense(with_gaps_marked(features))[:, 3:].tolist() == [[1, 1], [0, 1], [0, 1]]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_context_node_whose_features_are_all_missing_has_none(form):
    rows = np.array([[1, 2], [np.nan] * 2, [3, 4], [np.nan] * 2, [5, np.nan], [np.nan] * 2])
    expected = rows.copy()
    expected[[3, 5]] = 0
    np.testing.assert_array_equal(dense(with_zero_rows(form(rows), GRAPH)), expected)


def test_a_data_set_is_stored_with_its_types(tmp_path):
    dataset = Dataset.of(np.array([[1], [np.nan], [3]]), np.array([0, 1, 0]), GRAPH)
    write_dataset(tmp_path / "graph.npz", dataset)
    for path in (tmp_path / "graph.npz", ROOT / "tests/fixtures/graph_v3.npz"):
        read = read_dataset(path)
        assert (relations(read.graph), read.graph.context) == (relations(GRAPH), GRAPH.context)
        assert read.labels.tolist() == [0, 1, 0, -1, -1, -1]
        assert dense(read.features).tolist() == [[1, 0], [2, 1], [3, 0], *[[0, 0]] * 3]


ON_THE_GRAPH = [
    name
    for name, method in METHODS.entries().items()
    if {"graph", "features"} & method.inputs()
    and not ("backbone" in method.inputs() or method.for_values or method.slot == "growth")
]


@pytest.mark.parametrize("name", ON_THE_GRAPH)
def test_every_method_gives_a_row_for_each_predicted_node(name):
    inputs, test = toy_inputs()
    nodes, method = len(inputs["probs"]), METHODS.get(name)
    links = np.stack([np.arange(nodes), nodes + np.arange(nodes) % 7])
    edges = np.hstack([inputs["graph"].edge_index, links])
    graph, _ = typed_graph(
        edges, nodes, edge_type=edges[1] >= nodes, node_type=np.arange(nodes + 7) >= nodes
    )
    features = dense(inputs["features"]).copy()
    features[::3, 0] = np.nan
    inputs = inputs.with_values(graph=graph, features=features, embeddings=inputs["logits"])
    inputs = with_roles(inputs, None, inputs["val"])
    first = {"conformal": ["tps"], "propagate": ["entropy"]}.get(method.slot, [])
    quick = {"epochs": 3} if "epochs" in declared_options(*method.functions) else {}
    chain = (*(Step(METHODS.get(each)) for each in first), Step(method, quick))
    output = Pipeline().extend(chain, inputs, Budget(trials=3)).apply(inputs)
    if method.slot in PREDICTION_SLOTS:
        rows = output.prediction
    elif output.set_scores:
        rows = output.regions(output.calibration(test))
    else:
        rows = output.ood_scores
    assert len(rows) == nodes
    assert np.isfinite(rows).all()


def test_without_a_prediction_only_a_method_that_learns_can_start():
    known = {"labels": [0, 0, 1], "val_index": [0, 2]}
    assert nodehone.refine(None, EDGES, "stack", **TYPES, **known).shape == (3, 2)
    with pytest.raises(InputError, match=r'pts needs a prediction; .* chain with "stack"'):
        nodehone.refine(None, EDGES, **TYPES, **known)
    with pytest.raises(InputError, match="nodes to learn from as `val_index`"):
        nodehone.refine(None, EDGES, "stack", **TYPES)
