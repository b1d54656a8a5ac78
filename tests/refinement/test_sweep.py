"""The sampler ``sweep``."""

import math
from itertools import pairwise

import numpy as np
import pytest

import nodehone
from nodehone.core.chain import Step
from nodehone.core.graph import Graph
from nodehone.core.method import METHODS, Method
from nodehone.core.space import Depth, Float, Int, OneOf
from nodehone.kernels import propagation
from nodehone.kernels import trials as kernel_trials
from nodehone.kernels.compilation import converts_float16
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.search import Budget, search
from nodehone.pipeline.steps import apply_method, fit_step
from nodehone.refinement import correct_smooth

import oracle
from support import toy_inputs

SWEEP = Budget(sampler="sweep")
SPACE = {"rate": Float(0, 1), "steps": Depth(1, 100)}


def searched(space, value, budget=SWEEP, **keywords):
    def score_trials(proposals):
        return ((number, value(**params)) for number, params in proposals)

    return search(space, score_trials, budget, **{"maximize": True} | keywords)


def test_a_ladder_rises_by_about_equal_factors():
    assert Depth(1, 100).ladder(3) == [1, 10, 100]
    assert Depth(1, 100).ladder(1) == [1]
    assert Depth(0, 3).ladder(16) == [0, 1, 2, 3]
    ladder = Depth(1, 100).ladder(16)
    assert (len(ladder), ladder[:4], ladder[-1]) == (16, [1, 2, 3, 4], 100)
    assert max(deeper / depth for depth, deeper in pairwise(ladder[3:])) <= 1.4


def test_runs_are_spread_between_the_landmarks():
    assert [Float(0, 1, landmarks=(0, 0.1, 1)).at(s) for s in (0.25, 0.75)] == [0.05, 0.55]
    strength = Float(0.01, 100, log=True, or_zero=True)
    assert [strength.at(share) for share in (0.1, 0.6)] == [0, 1]
    assert [Int(1, 3).at(share) for share in (0.1, 0.5, 0.9)] == [1, 2, 3]
    assert OneOf(("a", "b")).at(0.6) == "b"


@pytest.mark.parametrize("trials", [1, 2, 3, 6, 40, 250, 1000])
def test_it_stays_within_the_budget_and_begins_with_the_neutral_trial(trials):
    first = {"rate": 1.0, "steps": 1}
    found = searched(SPACE, lambda rate, steps: steps, Budget(trials, "sweep"), first=first)
    assert math.isqrt(trials) <= len(found.trials) <= trials
    assert found.trials[0].params == first
    assert len({tuple(trial.params.values()) for trial in found.trials}) == len(found.trials)


def test_the_default_budget_is_fifteen_runs_at_sixteen_depths():
    found = searched(SPACE, lambda rate, steps: steps * rate)
    assert [len({trial.params[name] for trial in found.trials}) for name in SPACE] == [15, 16]


@pytest.mark.parametrize("sign", [1, -1])
def test_it_follows_a_run_that_rises_and_drops_those_that_have_settled_behind(sign):
    def value(rate, steps):  # small rates start worst and end best
        return sign * (1 - rate) * (1 - (1 - rate) ** steps)

    found = searched(SPACE, value, maximize=sign > 0)
    assert found.params == {"rate": 0.0333, "steps": 100}
    assert max(t.params["steps"] for t in found.trials if t.params["rate"] > 0.8) < 10
    assert not found.cut_short


def test_ties_go_to_the_shallowest_trial():
    assert searched(SPACE, lambda rate, steps: min(steps, 3)).params["steps"] == 3


@pytest.mark.parametrize("sampler", ["sweep", "rustuna"])
def test_a_search_without_time_scores_the_first_trial_and_says_so(sampler):
    found = searched(SPACE, lambda rate, steps: steps, Budget(sampler=sampler, seconds=-1))
    assert (len(found.trials), found.cut_short) == (1, True)


def test_a_space_without_a_depth_or_landmarks_goes_to_tpe():
    space = {"rate": Float(0, 1), "rounds": Int(1, 5)}
    swept, usual = (
        searched(space, lambda rate, rounds: rate * rounds, Budget(30, sampler))
        for sampler in ("sweep", "rustuna")
    )
    assert swept == usual


def test_a_plug_in_needs_only_to_declare_its_depth():
    def averaged(probs, graph, *, rate=0.5, steps=1):
        for _ in range(steps):
            probs = (1 - rate) * probs + rate * (graph.neighbor_mean(self_loops=True) @ probs)
        return probs

    space = {"rate": Float(0, 1), "steps": Depth(1, 8)}
    method = Method("averaged", "refine", averaged, space, {"rate": 0.0, "steps": 1})
    found = fit_step(Step(method), toy_inputs()[0], Budget(20, "sweep"))
    assert found.score > found.trials[0].value


@pytest.mark.parametrize(
    ("name", "objective", "lanes"),
    [
        *((name, "accuracy", 16) for name in ("pts", "lame", "logit_sharp", "correct_smooth")),
        *(("pts", objective, 1) for objective in ("accuracy", "nll")),
        *((name, "nll", 16) for name in ("pts", "appnp", "pts_once")),
    ],
)
def test_every_trial_has_the_score_of_its_parameters(name, objective, lanes, monkeypatch):
    monkeypatch.setattr(kernel_trials, "lanes_for", lambda anchor: lanes)
    inputs, method, goal = toy_inputs(nodes=300)[0], METHODS.get(name), OBJECTIVES[objective]
    found = fit_step(Step(method), inputs, Budget(50, "sweep"), goal)
    exact = [
        goal.score(apply_method(method, inputs, t.params), inputs["val"]) for t in found.trials
    ]
    np.testing.assert_allclose([trial.value for trial in found.trials], exact, atol=1e-3)
    assert goal.merit(found.score) > goal.merit(exact[0])


@pytest.mark.parametrize("name", ["correct_smooth", "correct_smooth_pts"])
def test_without_lanes_correct_and_smooth_ends_early_at_nearly_the_same_scores(name, monkeypatch):
    step, inputs = Step(METHODS.get(name)), toy_inputs(nodes=300)[0]
    exact = fit_step(step, inputs, SWEEP, OBJECTIVES["brier"])
    monkeypatch.setattr(propagation, "_CACHE_BYTES", 0)
    monkeypatch.setattr(correct_smooth, "lanes_for", lambda anchor: 1)
    steps, plain_step = [], Propagation.step
    monkeypatch.setattr(Propagation, "step", lambda self: steps.append(plain_step(self)))
    rough = fit_step(step, inputs, SWEEP, OBJECTIVES["brier"])
    np.testing.assert_allclose(*([t.value for t in f.trials] for f in (rough, exact)), atol=2e-3)
    assert len(steps) < len(rough.trials) * correct_smooth.STEPS


def test_tune_holds_what_is_fixed_and_ignores_the_seed():
    inputs, _ = toy_inputs(nodes=300)
    labels = np.zeros(300, int)
    labels[inputs["val"].index] = inputs["val"].values
    given = (inputs["probs"], inputs["graph"].edge_index, labels, inputs["val"].index)
    one, other = (nodehone.tune(*given, seed=s, sampler="sweep", steps=7) for s in (0, 1))
    assert one == other
    assert [trial.params["steps"] for trial in one.trials] == [7] * 16


needs_float16 = pytest.mark.skipif(not converts_float16(), reason="the processor has no float16")


@needs_float16
@pytest.mark.parametrize("lanes", [1, 16])
def test_a_packed_state_has_three_digits(lanes, monkeypatch):
    monkeypatch.setattr(propagation, "_CACHE_BYTES", 0)
    inputs, _ = toy_inputs(nodes=300)
    graph, probs, val = inputs["graph"], inputs["probs"], inputs["val"]
    state = Propagation(graph, probs, Recurrence(Reaction.SHARPEN), lanes=lanes, rough=True)
    state.restart_all([Setting.restarting(0.2, 10, 1.0)] * lanes, probs)
    state.run(10)
    rows = state.read(lane=lanes - 1)
    error = np.abs(oracle.normalize(rows) - oracle.pts(probs, graph.symmetric(), 0.2, 10, 1.0))
    assert 1e-5 < error.max() < 1e-3
    hits = rows[val.index].argmax(axis=1) == val.values
    assert state.accuracies(val).tolist() == [hits.mean()] * lanes


@pytest.mark.parametrize("case", ["timid predictions", "heavy edges"])
def test_what_three_digits_would_blur_is_not_packed(case, monkeypatch):
    inputs, _ = toy_inputs(nodes=300)
    probs, edges = inputs["probs"], inputs["graph"].edge_index
    if case == "heavy edges":
        heavy = Graph.from_edge_index(edges, 300, edge_weight=np.full(edges.shape[1], 1e24))
        inputs = inputs.with_values(graph=heavy)
    else:
        inputs = inputs.with_values(probs=1e-3 * probs + (1 - 1e-3) / probs.shape[1])
    plain = fit_step(Step(METHODS.get("pts")), inputs, SWEEP)
    monkeypatch.setattr(propagation, "_CACHE_BYTES", 0)
    assert fit_step(Step(METHODS.get("pts")), inputs, SWEEP) == plain


@needs_float16
def test_predictions_over_many_classes_are_packed_though_each_class_varies_little(monkeypatch):
    inputs, _ = toy_inputs(nodes=300)
    probs = np.random.default_rng(0).dirichlet(np.ones(40), 300)
    assert probs.std(axis=0).max() < 0.05
    inputs, brier = inputs.with_values(probs=probs), OBJECTIVES["brier"]
    plain = fit_step(Step(METHODS.get("pts")), inputs, SWEEP, brier)
    monkeypatch.setattr(propagation, "_CACHE_BYTES", 0)
    packed = fit_step(Step(METHODS.get("pts")), inputs, SWEEP, brier)
    assert 0 < abs(packed.score - plain.score) < 1e-3
