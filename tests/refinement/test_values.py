"""Values worked out independently, on graphs small enough to check by hand."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import expit

import nodehone
from nodehone.core.graph import Graph
from nodehone.refinement.graph_tv import DualSolver

import oracle
from support import PATH_EDGES, toy_inputs

PATH = Graph.from_edge_index(PATH_EDGES, 3)
Q = np.array([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]])
BASELINE_Q = np.array([[0.9, 0.1], [0.4, 0.6], [0.8, 0.2]])


def assert_close(actual, expected, atol=1e-6):
    np.testing.assert_allclose(actual, expected, atol=atol, rtol=0)


@pytest.mark.parametrize(
    ("row", "expected"),
    [([0.5, 0.3, 0.2], [0.719386, 0.193944, 0.086670]), ([0.6, 0.4], [0.769496, 0.230504])],
)
def test_sharpening_one_row(row, expected):
    assert_close(oracle.sharpen_rows(np.array([row]), 4), [expected])
    assert_close(nodehone.refine([row], [], steps=1, sharpen=4), [expected])
    assert_close(nodehone.refine([row], [], "pts_once", sharpen=4), [expected])


@pytest.mark.parametrize(
    ("method", "extra", "expected"),
    [
        ("appnp", {}, [0.694055, 0.555500, 0.440576]),
        ("ppr_prob", {}, [0.644943, 0.512078, 0.420703]),
        ("pts", {"sharpen": 4}, [0.966196, 0.593583, 0.141715]),
    ],
)
def test_two_steps_on_a_path(method, extra, expected):
    params = {"restart": 0.1, "steps": 2, **extra}
    assert_close(nodehone.refine(Q, PATH_EDGES, method, **params)[:, 0], expected)
    assert_close(getattr(oracle, method)(Q, PATH.symmetric(), **params)[:, 0], expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("appnp", [0.5437, 0.5067, 0.4830, 0.4423, 0.4404]),
        ("ppr_prob", [0.5486, 0.5155, 0.4943, 0.4577, 0.4560]),
        ("pts", [0.6419, 0.6750, 0.7280, 0.9833, 0.9833]),
    ],
)
def test_only_sharpening_saves_the_less_confident_of_two_communities(method, expected):
    adjacency = np.kron(np.eye(2), np.ones((6, 6))) + np.eye(12, k=6)
    probs = np.repeat([[0.8, 0.2], [0.4, 0.6]], 6, axis=0)
    for steps, right in zip([1, 2, 3, 10, 100], expected, strict=True):
        refined = nodehone.refine(probs, np.nonzero(adjacency), method, restart=0.1, steps=steps)
        assert_close(refined[6:, 1], right, atol=5e-5)


@pytest.mark.parametrize(
    "edges",
    [
        [[0, 1, 1, 2], [1, 0, 2, 1]],
        [[0, 1], [1, 2]],
        [[0, 1, 1, 0], [1, 2, 0, 1]],
        [[0, 1, 1], [1, 2, 1]],
    ],
    ids=["both ways", "one way", "repeated", "self-loop"],
)
def test_every_listing_of_the_path_is_the_same_graph(edges):
    probs = np.array([[1.0, 0], [0, 1], [0, 1]])
    expected = np.array([[0.5, 0.408248], [0.408248, 0.741582], [0, 0.908248]])
    assert_close(Graph.from_edge_index(edges, 3).symmetric() @ probs, expected)
    refined = nodehone.refine(probs, edges, "ppr_prob", restart=0, steps=1)
    assert_close(refined, oracle.normalize(expected))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [(1, [0.925226, 0.524834, 0.832667]), (100, [0.936617, 0.572543, 0.858657])],
)
def test_lame_on_a_path(steps, expected):
    refined = nodehone.refine(BASELINE_Q, PATH_EDGES, "lame", coupling=1, steps=steps)
    assert_close(refined[:, 0], expected)


@pytest.mark.parametrize(("method", "option"), [("lame", "coupling"), ("graph_tv", "penalty")])
def test_no_coupling_returns_the_input(method, option):
    assert_close(nodehone.refine(BASELINE_Q, PATH_EDGES, method, **{option: 0}), BASELINE_Q, 1e-12)


def test_graph_tv_on_a_path():
    solution = DualSolver(BASELINE_Q, PATH).solve(0.1, tolerance=1e-13)
    assert_close(solution.probs[:, 0], [0.874257, 0.518485, 0.762230])
    assert solution.primal == pytest.approx(0.182063, abs=1e-6)
    assert_close(DualSolver(BASELINE_Q, PATH).solve(1, tolerance=1e-13).probs[:, 0], 0.742567)
    refined = nodehone.refine(BASELINE_Q, PATH_EDGES, "graph_tv", penalty=0.1)
    assert_close(refined, solution.probs, atol=1e-4)


def test_graph_tv_agrees_with_a_general_minimiser():
    weights = PATH.symmetric(self_loops=False).toarray()

    def energy(logits):
        u = np.stack([expit(logits), expit(-logits)], axis=1)
        steps = weights[:, :, None] * (u[:, None] - u[None])
        return (u * np.log(u / Q)).sum() + 0.05 * np.sqrt((steps**2).sum(axis=1)).sum()

    found = minimize(energy, np.array([2.0, 0, -1]), method="Nelder-Mead", tol=1e-12)
    assert_close(
        nodehone.refine(Q, PATH_EDGES, "graph_tv", penalty=0.05)[:, 0], expit(found.x), 1e-4
    )


def test_graph_tv_bounds_its_energy_and_flattens_each_component():
    probs = np.vstack([Q, BASELINE_Q[:2], [[0.25, 0.75]]])
    graph = Graph.from_edge_index([[0, 1, 3], [1, 2, 4]], 6)
    solver = DualSolver(probs, graph)
    for penalty in (0.01, 0.3, 50):
        solution = solver.solve(penalty)
        assert solution.dual <= solution.primal + 1e-12
        assert_close(solution.probs[5], probs[5], 1e-12)
    for component in (slice(0, 3), slice(3, 5)):
        mean = oracle.normalize(np.exp(np.log(probs[component]).mean(axis=0, keepdims=True)))
        assert_close(solution.probs[component] - mean, 0, atol=1e-4)


def correct_smooth(probs, edges, **params):
    labels = np.zeros(len(probs), dtype=int)
    return nodehone.refine(probs, edges, "correct_smooth", labels=labels, train_index=[0], **params)


def test_correct_smooth_on_a_path():
    corrected = correct_smooth(BASELINE_Q, PATH_EDGES, correction=0.5, smoothing=0)
    assert_close(corrected[:, 0], [1, 0.5, 0.9])
    smoothed = correct_smooth(BASELINE_Q, PATH_EDGES, correction=0.5, smoothing=0.5)
    assert_close(smoothed[:, 0], [0.860163, 0.686396, 0.804753])
    assert_close(correct_smooth(Q, PATH_EDGES, correction=0, smoothing=0)[1:], Q[1:], 1e-12)


def test_correct_smooth_survives_a_zero_residual_and_an_emptied_row():
    probs = np.array([[1.0, 0], [0, 1], [0, 1], [0.3, 0.7]])
    refined = correct_smooth(probs, PATH_EDGES, smoothing=1)
    assert_close(refined.sum(axis=1), 1)
    assert_close(refined[3], probs[3])


def test_sharpened_correct_smooth_sharpens_after_every_step():
    guess = h = np.array([[1, 0], [0.5, 0.5], [0.9, 0.1]])
    for _ in range(50):
        h = oracle.sharpen_rows(
            (0.5 * PATH.symmetric(self_loops=False) @ h + 0.5 * guess).clip(0, 1), 2
        )
    params = {"correction": 0.5, "smoothing": 0.5, "sharpen": 2, "train_index": [0]}
    refined = nodehone.refine(
        BASELINE_Q, PATH_EDGES, "correct_smooth_pts", labels=[0, 0, 0], **params
    )
    assert_close(refined, oracle.normalize(h))


@pytest.mark.parametrize(("correction", "smoothing"), [(0.3, 0.6), (0.95, 0.9)])
def test_correct_smooth_agrees_with_pyg(correction, smoothing):
    from torch_geometric.nn import CorrectAndSmooth

    inputs, _ = toy_inputs()
    probs, edges, train = inputs["probs"], inputs["graph"].edge_index, inputs["train"]
    labels = np.zeros(len(probs), dtype=int)
    labels[train.index] = train.values
    known = [torch.as_tensor(array) for array in (train.values, train.index, edges)]
    theirs = CorrectAndSmooth(50, correction, 50, smoothing)
    expected = theirs.smooth(theirs.correct(torch.as_tensor(probs).float(), *known), *known)
    params = {"correction": correction, "smoothing": smoothing, "train_index": train.index}
    ours = nodehone.refine(probs, edges, "correct_smooth", labels=labels, **params)
    assert_close(ours, oracle.normalize(expected.numpy()), atol=1e-5)


def test_appnp_agrees_with_pyg():
    from torch_geometric.nn import APPNP

    inputs, _ = toy_inputs()
    edges = torch.as_tensor(inputs["graph"].edge_index)
    expected = APPNP(K=10, alpha=0.1)(torch.as_tensor(inputs["logits"]), edges).softmax(dim=1)
    assert_close(nodehone.refine(inputs["probs"], edges, "appnp"), expected.numpy())
