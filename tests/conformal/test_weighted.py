"""Splits whose labels are no random sample, and the procedures that weigh them."""

import numpy as np
import pytest
from scipy.special import expit

import nodehone
from nodehone.conformal.shift.attributes import Attribute, Attributes
from nodehone.conformal.shift.class_shares import class_weights, nearest_mixture, whitened
from nodehone.conformal.shift.density_ratio import DensityRatio
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.splits.chosen import by_attribute, by_class, by_group
from nodehone.data.splitting import check_split

from support import PATH_EDGES, query, run_study, tiny_experiment


def rng(seed=0):
    return np.random.default_rng(seed)


def test_attributes_worked_by_hand():
    probs = np.array([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7], [0.2, 0.8]])
    attributes = Attributes(probs, graph=Graph.from_edge_index(PATH_EDGES, 4))
    assert [n.kind for n in attributes.names] == [
        "prediction",
        "confidence",
        "neighbours",
        "degree",
    ]
    expected = [[0.6, 0.6, 0.4, 2], [0.8, 0.8, 0.8, 0]]
    np.testing.assert_allclose(attributes.of(np.array([1, 3])), expected)


def test_the_density_ratio_of_two_normal_laws_is_found_and_noise_is_left_out():
    """For means 0 and 1 it is exp(x − ½)."""
    labelled = np.arange(12_000) < 4_000
    table = rng().standard_normal((12_000, 3)) + np.outer(~labelled, [0, 1, 0])
    attributes = Attributes(table, is_values=True)
    ratio = DensityRatio.fit(table, attributes.names, labelled)
    assert ratio.attributes == [Attribute("prediction", 1)]
    inside = np.flatnonzero(np.abs(table[:, 1] - 0.5) < 1.5)
    np.testing.assert_allclose(
        np.log(ratio.at(attributes, inside)), table[inside, 1] - 0.5, atol=0.2
    )


def test_class_shares_are_found_from_the_means():
    means = np.array([[0.0, 0], [1, 0], [0, 2]])
    assert nearest_mixture(means, np.array([0.3, 0.2])) == pytest.approx([0.6, 0.3, 0.1])
    assert nearest_mixture(means, np.array([2.0, 0])) == pytest.approx([0, 1, 0])
    labels = np.append(np.arange(3_000) % 3, rng().choice(3, 9_000, p=[0.6, 0.3, 0.1]))
    rows = whitened(2 * means[labels] + rng().standard_normal((12_000, 2)))
    weights = class_weights(rows[:3_000], labels[:3_000], rows[3_000:], 4)
    assert weights == pytest.approx([1.8, 0.9, 0.3, 1], abs=0.1)


@pytest.mark.parametrize("method", ["covariate_shift", "label_shift"])
def test_weights_restore_the_coverage_that_a_chosen_sample_loses(method):
    y = (rng().random(6_000) < 0.7).astype(int)
    probs = softmax(np.stack([0 * y, 1.2 * rng(1).standard_normal(6_000) + 1.4 * y - 1.5], 1))
    chance = {"covariate_shift": expit(3 - 9 * probs[:, 1]), "label_shift": 1 - 0.9 * y}[method]
    coverages = []
    for seed in range(20):
        calibration, test = np.split(np.argsort(rng([seed, 2]).random(6_000) / chance), [600])
        sets = (nodehone.predict_sets(probs, y, calibration, m) for m in ("tps", method))
        coverages.append([each[test, y[test]].mean() for each in sets])
    plain, weighted = np.mean(coverages, axis=0)
    assert abs(plain - 0.9) > 0.04
    assert weighted == pytest.approx(0.9, abs=0.02)


def test_each_split_chooses_its_validation_nodes_in_its_own_way():
    data = load_csbm(nodes=2_000, classes=2, features=4)
    data.labels[data.labels == 1] *= rng().random(np.sum(data.labels == 1)) < 0.4
    degree = data.graph.degree
    splits = {
        "class": by_class(data, 0, rng()),
        "degree": by_attribute(data, 0, rng()),
        "lowest": by_attribute(data, 0, rng(), extreme=True, lowest=True),
        "score": by_attribute(data, 0, rng(), attribute="score", extreme=True),
        "group": by_group(data, 0, rng()),
    }
    for split in splits.values():
        check_split(split, data, "It")
        assert (len(split.train), len(split.val), len(split.test)) == (400, 200, 1_400)
    assert data.labels[splits["class"].val].mean() == pytest.approx(0.5, abs=0.1)
    assert degree[splits["degree"].val].mean() > degree.mean() + degree.std() / 2
    assert degree[splits["lowest"].val].max() < np.median(degree)
    assert data.labels[splits["score"].val].mean() > 1.3 * data.labels.mean()
    groups, split = splits["group"].extra["group"], splits["group"]
    assert len(np.intersect1d(groups[split.val], groups[split.test])) <= 1


def test_a_study_measures_what_the_weights_mend(tmp_path):
    experiment = tiny_experiment(
        task="conformal",
        datasets=[{"name": "csbm", "nodes": 2_500, "classes": 3, "features": 8, "signal": 1.5}],
        split={"name": "by_attribute", "attribute": "score"},
        backbones=[{"name": "mlp", "hidden": 16, "epochs": 100}],
        methods=["tps", "covariate_shift"],
        repeats=20,
        calibration_size=400,
        slab_directions=2,
    )
    run_study(tmp_path, experiment)
    rows = query(tmp_path, "SELECT method, league, coverage FROM coverage_checks ORDER BY method")
    (_, league, weighted), (_, _, plain) = rows
    assert league == "no guarantee"
    assert plain < 0.87
    assert weighted > 0.88
