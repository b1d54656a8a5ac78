"""``class_quota``, the GOOD-style splits, and the graphs made for them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nodehone.core.dataset import Dataset, dense
from nodehone.core.errors import InputError
from nodehone.data.domains import domain_values
from nodehone.data.source import SOURCES
from nodehone.data.sources.cbas import load_cbas
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.splits.class_quota import class_quota
from nodehone.data.splits.concept import concept
from nodehone.data.splits.covariate import covariate

PARTS = ("train", "id_val", "id_test", "val", "test")


def rng(seed=0):
    return np.random.default_rng(seed)


def with_domain(labels, domain):
    return Dataset.of(np.ones((len(labels), 1)), labels, [], attributes={"domain": domain})


def sizes(split, parts=PARTS):
    return [len(split.part(part)) for part in parts]


def pool(split):
    return np.concatenate([split.part(part) for part in PARTS[:3]])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cora", [1557, 542, 609]), ("texas", [85, 37, 61]), ("wisconsin", [121, 50, 80])],
)
def test_class_quota_has_the_published_sizes_and_two_classes_are_never_tested(
    real_graph, name, expected
):
    dataset = real_graph(name)
    first, later = (class_quota(dataset, number, rng()) for number in (0, 10))
    for split in (first, later):
        assert sizes(split, ("train", "val", "test")) == expected
        assert len(set(dataset.labels[[*split.val, *split.test]])) == dataset.num_classes - 2
    assert not np.array_equal(first.train, later.train)


@pytest.mark.parametrize("kind", [covariate, concept])
@pytest.mark.parametrize("domain", ["degree", "word"])
def test_the_five_parts_divide_the_labelled_nodes(kind, domain):
    toy = load_csbm(nodes=500)
    toy = replace(toy, features=np.maximum(toy.features, 0), labels=toy.labels - 1)
    split = kind(toy, 0, rng(), domain=domain)
    assert_array_equal(np.sort(np.concatenate([split.part(p) for p in PARTS])), toy.labelled)
    assert len(split.extra["environment"]) == len(split.train)
    other = kind(toy, 0, rng(), domain=domain, validation="unshifted")
    assert_array_equal(other.val, split.part("id_val"))
    assert_array_equal(other.test, split.test)


def test_covariate_cuts_move_to_the_next_change_of_domain():
    domain = rng().permutation(np.repeat([9, 7, 5, 3, 1], [30, 35, 10, 15, 10]))
    split = covariate(with_domain(domain % 2, domain), 0, rng(), domain="domain", descending=True)
    assert sizes(split) == [45, 10, 10, 25, 10]
    assert [set(domain[n]) for n in (pool(split), split.val, split.test)] == [{9, 7}, {5, 3}, {1}]
    assert len(set(zip(split.extra["environment"], domain[split.train], strict=True))) == 2
    assert len(set(split.extra["environment"])) == 2


def test_concept_shares_and_alignment_are_the_expected_ones():
    labels, domain = rng().integers(2, size=60_000), np.repeat([0, 1, 2, 3], 15_000)
    split = concept(with_domain(labels, domain), 0, rng(1), domain="domain")
    aligned, parts = (domain < 2) == (labels == 1), (pool(split), split.val, split.test)
    assert [len(p) / 60_000 for p in parts] == pytest.approx([0.516, 0.195, 0.289], abs=0.007)
    assert [aligned[p].mean() for p in parts] == pytest.approx([0.90, 0.13, 0.03], abs=0.012)
    assert len(split.part("id_test")) == int(0.15 * len(pool(split)))
    by_round = [aligned[split.train][split.extra["environment"] == e].mean() for e in (0, 2, 3)]
    assert by_round == pytest.approx([0.95, 0.93, 0.82], abs=0.02)


def test_a_round_that_took_one_kind_from_a_group_takes_one_of_the_other():
    labels, domain = np.arange(4000) % 2, np.repeat([0, 1], 2000)
    split = concept(with_domain(labels, domain), 0, rng(), domain="domain", biases=(1, 1, 1, 1))
    aligned = (domain == 0) == (labels == 1)
    assert (aligned[split.test].sum(), (~aligned[pool(split)]).sum()) == (2, 6)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (covariate, {"domain": "domain"}, "none is left to shift to"),
        (concept, {"domain": "domain"}, "the same for all nodes"),
        (concept, {"domain": "degre"}, 'did you mean "degree"'),
        (covariate, {"held_out": 0.49}, "leaves a part empty"),
    ],
)
def test_impossible_splits_are_refused(kind, options, message):
    toy = replace(load_csbm(nodes=100), attributes={"domain": np.zeros(100)})
    with pytest.raises(InputError, match=message):
        kind(toy, 0, rng(), **options)


def test_webkb_trains_on_two_universities_and_halves_the_third(real_graph):
    webkb, size = real_graph("webkb"), SOURCES.get("webkb").size
    assert (webkb.num_nodes, webkb.graph.num_edges) == (size.nodes, size.edges)
    university = domain_values(webkb, "university")
    assert_array_equal(*university[webkb.graph.edge_index])
    texas = webkb.subset(np.flatnonzero(university == "texas"))
    assert_array_equal(dense(texas.features), dense(real_graph("texas").features))
    split = covariate(webkb, 0, rng(), domain="university", cuts=(0.5, 0.8))
    assert sizes(split) == [244, 61, 61, 125, 126]
    assert set(university[pool(split)]) == {"cornell", "texas"}
    assert_array_equal(split.val, np.flatnonzero(university == "wisconsin")[:125])


def test_cbas_is_a_base_graph_with_houses_and_a_colour_for_each_part():
    cbas = load_cbas(shift="covariate")
    assert np.bincount(cbas.labels).tolist() == [300, 160, 160, 80]
    assert cbas.graph.num_edges == SOURCES.get("cbas").size.edges == 295 * 5 + 80 * 7
    assert_array_equal(cbas.graph.degree[300:], np.tile([4, 3, 2, 2, 2], 80))
    (split,) = cbas.supplied["shifted"]
    assert sizes(split) == [420, 70, 70, 70, 70]
    colours = [set(map(tuple, cbas.features[n])) for n in (pool(split), split.val, split.test)]
    assert (list(map(len, colours)), len(set.union(*colours))) == ([5, 1, 1], 7)


def test_the_colour_of_cbas_gives_the_class_away_only_before_the_shift():
    cbas = load_cbas(shift="concept")
    (split,) = cbas.supplied["shifted"]
    assert sizes(split) == [140] * 5
    palette = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]])
    telling = (cbas.features[:, :3] == palette[cbas.labels]).all(axis=1)
    found = [telling[nodes].mean() for nodes in (pool(split), split.val, split.test)]
    assert found == pytest.approx([0.8875, 0.475, 0.25], abs=0.1)
