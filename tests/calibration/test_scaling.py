"""The calibrators that are solved outright: temperature, vector, ensemble, RBS and SCAR."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from nodehone.calibration import ensemble_temperature, rbs, scar, temperature, vector
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.metrics import nll

from support import PATH_EDGES, toy_inputs

seeds = st.integers(0, 1000)
NO_NODES = np.empty(0, dtype=int)


def noisy(seed, nodes=80, classes=3):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=nodes)
    logits = rng.uniform(0.3, 3) * (
        1.5 * np.eye(classes)[labels] + rng.normal(size=(nodes, classes))
    )
    return logits, Labels(np.arange(nodes), labels)


def tempered(logits, val):
    return softmax(logits / temperature.fit(logits, val)["temperature"])


def test_temperature_by_hand():
    logits, val = np.array([[2.0, 0]] * 4), Labels(np.arange(4), np.array([0, 0, 0, 1]))
    assert temperature.fit(logits, val) == {
        "temperature": pytest.approx(2 / math.log(3)),
        "on_bound": False,
    }
    np.testing.assert_allclose(tempered(logits, val)[0], [0.75, 0.25])


@given(seeds, st.floats(0.2, 5))
def test_temperature_has_the_least_nll_and_scales_with_the_logits(seed, scale):
    logits, val = noisy(seed)
    best = temperature.best_temperature(logits, val.values)
    assert temperature.best_temperature(scale * logits, val.values) == pytest.approx(scale * best)
    for other in (1, 0.99 * best, 1.01 * best):
        assert nll(softmax(logits / best), val.values) <= nll(softmax(logits / other), val.values)
    np.testing.assert_array_equal(tempered(logits, val).argsort(), logits.argsort())


@pytest.mark.parametrize(("labels", "bound"), [([0, 1], 0.01), ([1, 0], 100)])
def test_temperature_flags_a_bound(labels, bound):
    fitted = temperature.fit(20 * np.eye(2), Labels(np.arange(2), np.array(labels)))
    assert fitted == {"temperature": bound, "on_bound": True}


def test_a_given_temperature_is_kept():
    assert temperature.fit(*noisy(0), temperature=3.0) == {"temperature": 3.0}


@given(seeds)
def test_vector_scaling_converges_and_does_no_worse_than_temperature(seed):
    logits, val = noisy(seed)
    probs = vector.vector(logits, **vector.fit(logits, val, penalty=0))
    assert nll(probs, val.values) <= nll(tempered(logits, val), val.values) + 1e-12
    # At the optimum, each class's expected count and expected logit are the observed ones.
    errors = probs - np.eye(3)[val.values]
    np.testing.assert_allclose([errors.mean(axis=0), (errors * logits).mean(axis=0)], 0, atol=1e-5)


def test_vector_and_ensemble_scaling_contain_temperature_scaling():
    logits, _ = noisy(0)
    expected = softmax(logits / 2)
    scaled = vector.vector(logits, scale=np.full(3, 0.5), shift=np.zeros(3))
    mixed = ensemble_temperature.ensemble_temperature(logits, temperature=2, mixture=np.eye(3)[0])
    np.testing.assert_allclose([scaled, mixed], [expected, expected])


@pytest.mark.parametrize("seed", range(6))
def test_ensemble_weights_beat_a_grid_on_the_simplex(seed):
    logits, val = noisy(seed)
    logits[:seed] = 40 * np.eye(3)[(val.values[:seed] + 1) % 3]  # sure and wrong
    fitted = ensemble_temperature.fit(logits, val)

    def loss(mixture):
        params = fitted | {"mixture": mixture}
        return nll(ensemble_temperature.ensemble_temperature(logits, **params), val.values)

    grid = [np.array([a, b, 12 - a - b]) / 12 for a in range(13) for b in range(13 - a)]
    assert loss(fitted["mixture"]) <= min(map(loss, grid)) + 1e-9
    probs = ensemble_temperature.ensemble_temperature(logits, **fitted)
    assert probs.min() >= fitted["mixture"][2] / 3
    np.testing.assert_array_equal(probs.argmax(axis=1), logits.argmax(axis=1))


def test_rbs_by_hand():
    # The neighbours give node 0's class .2, node 1's .35 and node 2's .8; node 3 has none.
    logits = np.log([[0.9, 0.1], [0.2, 0.8], [0.4, 0.6], [0.7, 0.3]])
    probs = rbs.rbs(logits, Graph.from_edge_index(PATH_EDGES, 4), temperatures=np.arange(1.0, 5))
    np.testing.assert_allclose(probs, softmax(logits / np.array([[1], [2], [4], [4]])))


def test_rbs_gives_one_bin_and_thin_bins_the_overall_temperature():
    inputs, _ = toy_inputs(nodes=300)
    overall = inputs.call(temperature.fit)["temperature"]
    for bins in (1, 500):
        np.testing.assert_allclose(inputs.call(rbs.fit, {"bins": bins})["temperatures"], overall)
    assert len(set(inputs.call(rbs.fit, {"bins": 3})["temperatures"])) > 1


def alone(state, prototypes, share):
    prototypes = np.array(prototypes, dtype=float)
    logits, graph = np.array([state]) @ prototypes.T, Graph.from_edge_index([], 1)
    gram = prototypes @ prototypes.T
    return scar.scar(logits, gram, np.zeros(2), graph, NO_NODES, near=0, far=share)[0]


def test_scar_by_hand():
    assert alone((0.4, 0.2), [(1, 0), (-1, 0)], 0)[0] == pytest.approx(0.689974, abs=1e-6)
    assert alone((0.4, 0.2), [(1, 0), (-1, 0)], 0.002)[0] == pytest.approx(0.690488, abs=1e-6)


def test_scar_can_flip_a_prediction():
    flipped = alone((1, 0.8), [(1, 0), (3, -3)], 0.2)
    np.testing.assert_allclose(flipped, softmax(np.array([1, 1.08])))


@given(seeds, st.floats(0, 1), st.floats(0, 1))
def test_scars_closed_form_equals_moving_the_hidden_states(seed, near, far):
    rng = np.random.default_rng(seed)
    states, weight, bias = rng.normal(size=(5, 6)), rng.normal(size=(3, 6)), rng.normal(size=3)
    logits, gram = states @ weight.T + bias, weight @ weight.T
    graph = Graph.from_edge_index([[0, 1, 2], [1, 2, 3]], 5)
    probs = scar.scar(logits, gram, bias, graph, np.array([0, 1]), near=near, far=far)
    share, predicted = np.array([[0], [0], [near], [far], [far]]), logits.argmax(axis=1)
    moved = (1 - share) * states + share * weight[predicted]
    np.testing.assert_allclose(probs, softmax(moved @ weight.T + bias), atol=1e-12)
    safe = (gram + bias).argmax(axis=1)[predicted] == predicted
    np.testing.assert_array_equal(probs.argmax(axis=1)[safe], predicted[safe])


def test_scar_tries_the_whole_triangle_and_starts_with_no_change():
    inputs, _ = toy_inputs()
    fitted, val = inputs.call(scar.fit), inputs["val"]
    assert len(fitted.trials) == 22 * 23 // 2
    assert fitted.trials[0].params == {"near": 0, "far": 0}
    assert fitted.score == min(trial.value for trial in fitted.trials)
    for trial in fitted.trials[::50]:
        assert trial.params["near"] <= trial.params["far"]
        probs = inputs.call(scar.scar, trial.params)
        assert trial.value == pytest.approx(nll(probs[val.index], val.values))


def test_scars_shares_can_be_tied_or_fixed():
    inputs, _ = toy_inputs()

    def pairs(**options):
        return [tuple(trial.params.values()) for trial in inputs.call(scar.fit, options).trials]

    assert pairs(shared=True) == [(share, share) for share in scar.SHARES]
    assert pairs(near=0.5) == [(0.5, 0.5), (0.5, scar.SHARES[-2]), (0.5, 1)]
    assert pairs(near=0.3, far=0.2) == [(0.3, 0.2)]


def test_shifting_a_row_of_logits_changes_none_of_the_scalar_methods():
    inputs, _ = toy_inputs()
    shifted = inputs.with_logits(log_softmax(inputs["logits"], axis=1))
    for module in (temperature, rbs):
        np.testing.assert_allclose(
            *(next(iter(i.call(module.fit).values())) for i in (inputs, shifted))
        )
