"""What must hold for any input, and the compiled path against the plain one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nodehone
from nodehone.core.graph import Graph
from nodehone.core.inputs import declared_inputs
from nodehone.core.method import METHODS
from nodehone.kernels import powers, propagation, trials
from nodehone.kernels.device import propagate
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.vectors import LANES
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.steps import apply_method

import oracle
from support import fast_refiners, toy_inputs

seeds = st.integers(0, 2**32 - 1)
restarts = st.floats(0, 1)
strengths = st.floats(0, 256)
COMPILED = fast_refiners()


def random_problem(seed, classes=5, nodes=40):
    """Sparse enough to have isolated nodes, with repeated edges and self-loops."""
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.full(classes, 0.5), nodes), rng.integers(nodes, size=(2, nodes))


def random_params(space, rng):
    class Uniform:
        def suggest_float(self, name, low, high, log):
            return np.exp(rng.uniform(np.log(low), np.log(high))) if log else rng.uniform(low, high)

        def suggest_int(self, name, low, high):
            return int(rng.integers(low, high + 1))

        def suggest_categorical(self, name, choices):
            return choices[rng.integers(len(choices))]

    return {name: dimension.suggest(Uniform(), name) for name, dimension in space.items()}


@given(seeds, strengths)
def test_sharpening_keeps_mass_and_order_and_never_raises_impurity(seed, sharpen):
    p, _ = random_problem(seed)
    mass = np.random.default_rng(seed).uniform(0.1, 5, size=(len(p), 1))
    alone = Graph.from_edge_index([], len(p))
    setting = Setting.restarting(1, 1, sharpen)
    compiled = propagate(alone, mass * p, Recurrence(Reaction.SHARPEN), setting)
    for sharpened in (compiled, oracle.sharpen_rows(mass * p, sharpen)):
        np.testing.assert_allclose(sharpened.sum(axis=1, keepdims=True), mass)
        assert (np.diff(np.take_along_axis(sharpened, p.argsort(axis=1), axis=1)) >= 0).all()
        assert (np.square(sharpened / mass).sum(axis=1) >= np.square(p).sum(axis=1) - 1e-10).all()


@given(seeds, restarts, st.integers(0, 100))
def test_without_sharpening_pts_is_exactly_ppr_prob(seed, restart, steps):
    problem = random_problem(seed)
    np.testing.assert_array_equal(
        nodehone.refine(*problem, "pts", restart=restart, steps=steps, sharpen=0),
        nodehone.refine(*problem, "ppr_prob", restart=restart, steps=steps),
    )


@given(seeds, strengths)
def test_full_restart_keeps_every_predicted_class(seed, sharpen):
    probs, edges = random_problem(seed)
    refined = nodehone.refine(probs, edges, restart=1, sharpen=sharpen)
    np.testing.assert_array_equal(refined.argmax(axis=1), probs.argmax(axis=1))


@pytest.mark.parametrize("method", ["appnp", "ppr_prob", "pts", "lame", "logit_sharp"])
@given(seed=seeds)
def test_renumbering_only_reorders_and_isolated_nodes_keep_their_class(method, seed):
    probs, edges = random_problem(seed)
    rng = np.random.default_rng(seed)
    nodes, classes = rng.permutation(len(probs)), rng.permutation(5)
    refined = nodehone.refine(probs, edges, method)
    moved = nodehone.refine(probs[nodes][:, classes], np.argsort(nodes)[edges], method)
    np.testing.assert_allclose(moved, refined[nodes][:, classes], atol=1e-8)
    isolated = Graph.from_edge_index(edges, len(probs)).degree == 0
    np.testing.assert_array_equal(refined[isolated].argmax(axis=1), probs[isolated].argmax(axis=1))


@pytest.mark.parametrize("classes", [1, 2, 8, 9, 47, 300])
def test_any_number_of_classes_matches_the_oracle(classes):
    probs, edges = random_problem(0, classes)
    expected = oracle.pts(probs, Graph.from_edge_index(edges, 40).symmetric(), 0.1, 10, 4)
    np.testing.assert_allclose(nodehone.refine(probs, edges), expected, atol=1e-9)


@pytest.mark.parametrize("lanes", [1, LANES])
@given(seed=seeds, restart=restarts, steps=st.integers(1, 5), sharpen=st.floats(0, 8))
def test_short_float32_runs_are_within_1e_4_of_the_oracle(lanes, seed, restart, steps, sharpen):
    probs, edges = random_problem(seed, classes=3)
    graph = Graph.from_edge_index(edges, len(probs))
    state = Propagation(graph, probs, Recurrence(Reaction.SHARPEN), lanes=lanes)
    state.restart(Setting.restarting(restart, steps, sharpen), probs, lane=lanes - 1)
    state.run(steps)
    expected = oracle.pts(probs, graph.symmetric(), restart, steps, sharpen)
    np.testing.assert_allclose(oracle.normalize(state.read(lane=lanes - 1)), expected, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in COMPILED if hasattr(oracle, name)])
def test_over_the_search_space_the_compiled_paths_predict_what_the_oracle_does(name):
    inputs, _ = toy_inputs(nodes=400)
    method, rng = METHODS.get(name), np.random.default_rng(0)
    everyone = np.arange(400)
    agreement = []
    for _ in range(40):
        params = random_params(method.space, rng)
        expected = getattr(oracle, name)(inputs["probs"], inputs["graph"].symmetric(), **params)
        np.testing.assert_allclose(apply_method(method, inputs, params), expected, atol=1e-4)
        # Scored against the oracle's own labels, a trial's accuracy is its agreement.
        val = type(inputs["val"])(everyone, expected.argmax(axis=1))
        search = inputs.with_values(val=val, proposals=iter([(0, params)]))
        agreement += [score for _, score in search.call(method.score_trials)]
    assert len(agreement) == 40
    assert np.mean(agreement) >= 0.995


@pytest.mark.parametrize("large", [False, True], ids=["small graph", "as on a large graph"])
@pytest.mark.parametrize("name", COMPILED)
def test_trials_that_share_lanes_or_passes_score_as_they_would_alone(name, large, monkeypatch):
    if large:
        monkeypatch.setattr(trials, "_LANE_STATE_BYTES", 0)
        monkeypatch.setattr(trials, "_FEW_CLASSES_BYTES", 0)
        monkeypatch.setattr(trials, "_REORDER_EDGES", 0)
        monkeypatch.setattr(powers, "MEMORY_BYTES", 10_000)
    inputs, _ = toy_inputs(nodes=400)
    method, rng, val = METHODS.get(name), np.random.default_rng(1), inputs["val"]
    proposals = [random_params(method.space, rng) for _ in range(50)]
    search = inputs.with_values(proposals=enumerate(proposals))
    if declared_inputs(method.score_trials).get("objective"):
        search = search.with_values(objective=OBJECTIVES["accuracy"])
    scores = dict(search.call(method.score_trials))
    alone = [
        np.mean(apply_method(method, inputs, params)[val.index].argmax(axis=1) == val.values)
        for params in proposals
    ]
    assert np.ptp(alone) > 0.05
    np.testing.assert_allclose(
        [scores[number] for number in range(50)], alone, atol=1.01 / len(val)
    )


def test_threads_change_no_bit(monkeypatch):
    probs, edges = random_problem(0, nodes=500)
    single = nodehone.refine(probs, edges)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(propagation, "_VECTORS_PER_THREAD", 10)
    assert len(propagation._balanced_ranges(Graph.from_edge_index(edges, 500), 1)) == 3
    np.testing.assert_array_equal(nodehone.refine(probs, edges), single)
