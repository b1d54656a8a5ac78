"""Edge weights and direction, from a user's files to the kernels."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch_geometric.data import Data

import nodehone
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.method import METHODS, refiner
from nodehone.core.options import declared_options
from nodehone.core.traits import Trait
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given
from nodehone.kernels.placement import DeviceGraph
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import apply_method, fit_step
from nodehone.store.artifacts import read_dataset
from nodehone.study.own_files.dataset import load_own

import oracle
from support import (
    PATH_EDGES,
    fast_refiners,
    query,
    run_study,
    tiny_experiment,
    toy_arrays,
    toy_inputs,
)

TOY = toy_arrays(nodes=300)
PAIRS = TOY.edges[:, TOY.edges[0] < TOY.edges[1]]
WEIGHTS = np.random.default_rng(0).lognormal(size=PAIRS.shape[1]).astype(np.float32)
WEIGHTS /= WEIGHTS.mean()
ADJACENCY = sparse.coo_array((WEIGHTS, tuple(PAIRS)), shape=(300, 300))
ORACLED = ["appnp", "ppr_prob", "pts", "pts_normalized", "pts_once", "logit_sharp", "lame"]
COMPILED = fast_refiners()
READ_THE_GRAPH = [name for name, method in METHODS.entries().items() if "graph" in method.inputs()]
Q = np.array([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]])


@pytest.mark.parametrize("name", ORACLED)
@given(scale=st.sampled_from([1e-3, 1.0, 1e6]), steps=st.integers(1, 20))
def test_a_weighted_propagation_equals_plain_scipy(name, scale, steps):
    looped = (ADJACENCY + ADJACENCY.T).astype(float) + sparse.eye_array(300)
    root = sparse.diags_array(looped.sum(axis=1) ** -0.5)
    params = {"steps": steps} | {key: 0.3 for key in METHODS.get(name).space if key != "steps"}
    expected = getattr(oracle, name)(TOY.probs, root @ looped @ root, **params)
    found = nodehone.refine(TOY.probs, PAIRS, name, edge_weight=scale * WEIGHTS, **params)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert np.abs(found - nodehone.refine(TOY.probs, PAIRS, name, **params)).max() > 1e-3


@pytest.mark.parametrize("scale", [1, 1e6])
@pytest.mark.parametrize("in_torch", [False, True], ids=["compiled", "the GPU's code"])
@pytest.mark.parametrize("name", COMPILED)
def test_a_weighted_search_scores_a_trial_as_its_output_does(name, in_torch, scale):
    graph = Graph.from_edge_index(PAIRS, 300, edge_weight=scale * WEIGHTS, rescale=False)
    inputs, method = toy_inputs(nodes=300)[0].with_values(graph=graph), METHODS.get(name)
    there = DeviceGraph(graph.indptr, graph.indices, "cpu", weights=graph.weights)
    searched, val = inputs.with_values(graph=there if in_torch else graph), inputs["val"]
    for trial in fit_step(Step(method), searched, Budget(trials=12)).trials:
        predicted = apply_method(method, inputs, trial.params)[val.index].argmax(axis=1)
        assert trial.value == pytest.approx(np.mean(predicted == val.values), abs=1.01 / len(val))


@pytest.mark.parametrize("scale", [1e-60, 1e-3, 7, 1e300])
def test_the_unit_of_the_weights_changes_no_bit(scale):
    weights = WEIGHTS.astype(np.float64)
    given = {"val_index": TOY.val_index, "calibration_index": TOY.test_index, "trials": 9}
    chain = nodehone.fit("pts+daps", TOY.probs, PAIRS, TOY.labels, edge_weight=weights, **given)
    first, second = (
        nodehone.apply(chain, TOY.probs, PAIRS, edge_weight=unit * weights) for unit in (1, scale)
    )
    assert second.predictions.equals(first.predictions)
    assert second.guaranteed


@pytest.mark.parametrize("weight", [1, 0.001])
def test_equal_weights_change_no_bit_however_the_edges_are_listed(weight):
    listed = np.hstack([TOY.edges, PAIRS[:, :50], [[4], [4]]])
    np.testing.assert_array_equal(
        nodehone.refine(TOY.probs, listed, edge_weight=np.full(listed.shape[1], weight)),
        nodehone.refine(TOY.probs, PAIRS),
    )


def test_a_repeated_edge_takes_its_largest_weight_and_direction_is_kept_on_request():
    edges, weights = [[0, 0, 1, 1, 2, 0], [1, 1, 0, 2, 2, 2]], [1, 3, 2, 0.5, 9, 0]
    graph = Graph.from_edge_index(edges, 3, edge_weight=weights, directed=True, rescale=False)
    assert graph.adjacency().toarray().tolist() == [[0, 3, 0], [3, 0, 0.5], [0, 0.5, 0]]
    assert graph.arcs.toarray().tolist() == [[0, 3, 0], [2, 0, 0.5], [0, 0, 0]]
    assert graph.unweighted().arcs.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]
    assert graph.subgraph(np.array([2, 1])).arcs.toarray().tolist() == [[0, 0], [0.5, 0]]
    assert (graph.degree.tolist(), graph.weighted_degree.tolist()) == ([1, 2, 1], [3, 3.5, 0.5])
    rewired = graph.with_edges(np.array([[1, 0], [2, 2]]))
    assert rewired.arcs.toarray().tolist() == [[0, 0, 1.75], [0, 0, 0.5], [1.75, 0, 0]]
    assert Graph.from_edge_index(edges, 3, edge_weight=weights).arcs is None
    assert Graph.from_edge_index([], 3, edge_weight=[], directed=True).arcs.nnz == 0


@pytest.mark.usefixtures("fresh_registry")
def test_a_method_can_ask_for_direction_from_any_caller():
    refiner("downstream")(lambda probs, graph: np.where(graph.arcs.sum(0)[:, None], 0.5, probs))
    expected = [Q[0], [0.5, 0.5], [0.5, 0.5]]
    np.testing.assert_allclose(
        nodehone.refine(Q, PATH_EDGES, "downstream", directed=True), expected
    )
    chain = nodehone.fit("downstream", Q, PATH_EDGES, directed=True)
    np.testing.assert_allclose(nodehone.apply(chain, Q, PATH_EDGES).probs, expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2], "edge_weight[1] is -2; a weight must be"),
        ([np.nan, 1], "edge_weight[0] is nan"),
        ([1, np.inf], "edge_weight[1] is inf"),
        ([1], "one weight for each of the 2 edges"),
    ],
)
def test_a_bad_weight_is_named(weights, message):
    with pytest.raises(InputError, match=re.escape(message)):
        nodehone.refine(Q, PATH_EDGES, edge_weight=weights)


@pytest.mark.parametrize("name", READ_THE_GRAPH)
def test_a_method_uses_the_weights_or_says_that_it_does_not(name):
    method = METHODS.get(name)
    quick = {"epochs": 3} if "epochs" in declared_options(*method.functions) else {}
    fixed = {
        "daps": {"neighbor_weight": 0.5},
        "snaps": {"neighbor_weight": 0.5, "similar_share": 0.5},
    }
    options = quick | fixed.get(name, {}) | {"graph_tv": {"penalty": 0.2}}.get(name, {})
    readouts = {"embeddings": TOY.features, "gram": TOY.gram, "bias": TOY.bias}
    roles = {"train_index": TOY.train_index, "val_index": TOY.val_index, "trials": 4}
    if method.slot in ("score", "conformal", "growth"):
        roles["calibration_index"] = TOY.test_index
    chain = "msp+propagate" if name == "propagate" else name

    def applied(weights):
        given = {"edge_weight": weights, "features": TOY.features, **readouts}
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            fitted = nodehone.fit(chain, TOY.logits, PAIRS, TOY.labels, **roles, **given, **options)
        found = nodehone.apply(fitted, TOY.logits, PAIRS, **given)
        return found.predictions, found.notes, [str(warning.message) for warning in said]

    (plain, *_), (weighted, notes, warned) = applied(None), applied(WEIGHTS)
    note = f"{name} ignores edge weights."
    assert plain.equals(weighted) == (note in notes) == (note in warned)
    assert (note in notes) == (Trait.WEIGHTED not in method.traits)


def test_every_form_of_weighted_edges_gives_the_same_graph(tmp_path):
    table = pd.DataFrame({"source": PAIRS[0], "Weight": WEIGHTS, "target": PAIRS[1]})
    table.to_csv(tmp_path / "e.csv", index=False)
    table.to_csv(tmp_path / "commas.csv", index=False, sep=";", decimal=",")
    table.to_parquet(tmp_path / "e.parquet")
    np.savez(tmp_path / "e.npz", edge_index=PAIRS, edge_weight=WEIGHTS)
    torch.save(
        {"edge_index": torch.tensor(PAIRS), "edge_weight": torch.tensor(WEIGHTS)}, tmp_path / "e.pt"
    )
    sparse.save_npz(tmp_path / "sparse.npz", ADJACENCY)
    for edges in (table, ADJACENCY, ADJACENCY.toarray(), *tmp_path.iterdir()):
        problem = read_problem(Given(TOY.probs, edges))
        assert abs(problem.graph.adjacency() - ADJACENCY - ADJACENCY.T).max() < 1e-6
        assert "the edges have weights" in problem.notes[-1]

    data = Data(edge_index=torch.tensor(PAIRS), edge_weight=torch.tensor(WEIGHTS))
    np.testing.assert_allclose(
        nodehone.apply(nodehone.fit("pts", TOY.probs, data), TOY.probs, data).probs,
        nodehone.refine(TOY.probs, PAIRS, edge_weight=WEIGHTS),
    )
    options = {"methods": ["appnp"], "trials": 5}
    by_data = nodehone.compare(TOY.probs, data, TOY.labels, **options).candidates
    by_keyword = nodehone.compare(TOY.probs, PAIRS, TOY.labels, edge_weight=WEIGHTS, **options)
    assert by_data.equals(by_keyword.candidates)
    assert not by_data.equals(nodehone.compare(TOY.probs, PAIRS, TOY.labels, **options).candidates)


def test_a_files_bad_weight_is_named_by_its_line_and_an_unnamed_column_is_no_weight(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target,weight\n0,1,2\n1,2,-1\n")
    with pytest.raises(InputError, match='line 3: column "weight" is -1; a weight must be'):
        read_problem(Given(Q, path))
    path.write_text("0,1,2\n1,2,7\n")
    problem = read_problem(Given(Q, path))
    assert problem.graph.weights is None
    assert 'left out column 3; a column headed "weight" would count' in problem.notes[-1]


def test_other_weights_void_a_chains_guarantee():
    given = {"calibration_index": TOY.test_index, "edge_weight": WEIGHTS}
    chain = nodehone.fit("pts+tps", TOY.probs, PAIRS, TOY.labels, **given)
    assert nodehone.apply(chain, TOY.probs, PAIRS, edge_weight=WEIGHTS).guaranteed
    assert "changed: graph" in nodehone.apply(chain, TOY.probs, PAIRS).coverage


def test_a_study_stores_the_weights_keeps_them_under_corruption_and_notes_who_ignores_them(
    tmp_path,
):
    file = tmp_path / "g.npz"
    np.savez(file, x=TOY.features, y=TOY.labels, edge_index=PAIRS, edge_weight=WEIGHTS)
    experiment = tiny_experiment(
        task="calibrate",
        datasets=[{"name": "g", "file": str(file), "directed": True}],
        backbones=[{"name": "gcn", "hidden": 8, "epochs": 5}],
        corruption={"kind": "dropped_edges", "severities": [0.5], "draws": 1},
        methods=["rbs", "scar"],
    )
    plan = run_study(tmp_path, experiment)
    stored = read_dataset(tmp_path / plan.of_stage("ingest")[0].output).graph
    assert (stored.arcs - ADJACENCY).toarray() == pytest.approx(0, abs=1e-5)
    sql = "SELECT method, details ->> '$.notes[0]' FROM runs WHERE stage = 'evaluate' ORDER BY 1"
    assert query(tmp_path, sql) == [("rbs", None), ("scar", "scar ignores edge weights.")]

    tables = {
        "edges_file": pd.DataFrame({"source": PAIRS[0], "target": PAIRS[1], "weight": WEIGHTS}),
        "features_file": pd.DataFrame(TOY.features).add_prefix("x"),
        "labels_file": pd.DataFrame({"node": range(300), "label": TOY.labels}),
    }
    for key, table in tables.items():
        table.to_parquet(tmp_path / f"{key}.parquet")
    own = load_own({key: tmp_path / f"{key}.parquet" for key in tables}, directed=True)
    assert (own.graph.arcs - ADJACENCY).toarray() == pytest.approx(0, abs=1e-5)
