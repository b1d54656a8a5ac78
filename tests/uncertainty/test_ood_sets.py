"""The corruptions that make nodes out of distribution."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nodehone.core.dataset import Dataset, dense
from nodehone.core.errors import InputError
from nodehone.data.corruption import CORRUPTIONS, NoiseField, generator_fingerprint
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.splits.random import random

TOY = load_csbm(nodes=2002, classes=4, degree=20, features=3)
SPLIT = random(TOY, 0, np.random.default_rng(0))
NODES = np.arange(TOY.num_nodes)
DATED = replace(
    TOY, attributes={"year": 2014 + NODES % 7, "region": np.array([*"abcde"])[NODES % 5]}
)


def drawn(kind, dataset=TOY, severity=1.0, draw=0):
    return NoiseField(kind, {}, 0, {}, generator_fingerprint()).apply(
        dataset, SPLIT, severity, draw
    )


def resplit(kind, dataset=DATED, split=SPLIT, **options):
    return CORRUPTIONS.get(kind).resplit(dataset, split, **options)


def test_the_block_model_has_its_two_densities_on_runs_of_ids():
    changed = drawn("ood_structure")
    assert changed.features is TOY.features
    block = np.minimum(changed.graph.edge_index // 500, 3)
    density = 2 * TOY.graph.num_edges / (2002 * 2001)
    within = 3 * 500 * 499 + 502 * 501
    assert (block[0] == block[1]).sum() / within == pytest.approx(1.5 * density, rel=0.04)
    between = 2002 * 2001 - within
    assert (block[0] != block[1]).sum() / between == pytest.approx(0.5 * density, rel=0.04)


def test_a_milder_severity_keeps_that_share_of_the_edges():
    kept = drawn("ood_structure", severity=0.25).graph.adjacency() * TOY.graph.adjacency()
    assert kept.nnz / (2 * TOY.graph.num_edges) == pytest.approx(0.75, abs=0.02)


def test_features_become_mixtures_of_two_nodes():
    one_hot = Dataset.of(np.eye(300), NODES[:300] % 2, [[0], [1]])
    changed = drawn("ood_feature", one_hot)
    assert changed.graph is one_hot.graph
    mixtures = dense(changed.features)
    assert_allclose(mixtures.sum(axis=1), 1, 1e-6)
    assert (mixtures > 0).sum(axis=1).max() == 2
    assert mixtures.max(axis=1).mean() == pytest.approx(0.75, abs=0.03)
    halfway = dense(drawn("ood_feature", one_hot, 0.5).features)
    assert_allclose(halfway, (mixtures + np.eye(300)) / 2, 1e-6)


@pytest.mark.parametrize("kind", ["ood_structure", "ood_feature"])
def test_exposure_and_test_draws_differ_and_each_repeats(kind):
    def content(draw):
        changed = drawn(kind, draw=draw)
        return changed.graph.indices.tobytes(), changed.features.tobytes()

    assert content(0) == content(0) != content("exposure")


def test_cora_has_the_published_label_split(real_graph):
    cora = real_graph("cora")
    split = resplit("ood_label", cora, cora.supplied["public"][0])
    parts = ("train", "val", "test", "exposure", "ood:classes")
    assert [len(split.part(part)) for part in parts] == [60, 167, 316, 818, 986]
    assert set(cora.labels[split.train]) == {4, 5, 6}


def test_regions_have_one_role_each():
    split = resplit("ood_region", known=("a", "b"), exposure=("c",), unknown=("e",))
    expected = {"train": "ab", "test": "ab", "visible": "ab", "exposure_visible": "c", "ood:e": "e"}
    for part, regions in expected.items():
        assert set(DATED.attributes["region"][split.part(part)]) == set(regions)


def test_each_year_sees_only_its_past():
    year, split = DATED.attributes["year"], resplit("ood_year")
    assert set(year[split.part("visible")]) == {2014, 2015}
    assert set(year[split.part("exposure")]) == {2016, 2017}
    assert year[split.part("exposure_visible")].max() == 2017
    then, past = drawn("ood_year", DATED, 2018), np.flatnonzero(year <= 2018)
    assert_array_equal(then.graph.edge_index, past[TOY.graph.subgraph(past).edge_index])
    assert set(year[then.attributes["scored"]]) == {2018}


@pytest.mark.parametrize(
    ("kind", "dataset", "options", "message"),
    [
        ("ood_label", load_csbm(nodes=30, classes=3), {}, "the data set has 3"),
        ("ood_label", TOY, {"exposure_class": 2}, "choose from 1 to 1"),
        ("ood_region", TOY, {}, 'attribute is "region"'),
        ("ood_region", DATED, {}, 'known is "DE"'),
        ("ood_region", DATED, {"known": ("a",), "exposure": ("a",)}, '"a" twice'),
        ("ood_year", TOY, {}, "needs each node's `year`"),
    ],
)
def test_unsuitable_data_is_refused(kind, dataset, options, message):
    with pytest.raises(InputError, match=message):
        resplit(kind, dataset, **options)
