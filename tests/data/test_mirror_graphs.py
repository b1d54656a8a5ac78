"""Every classification graph of the mirror, against its measured statistics."""

import numpy as np
import pytest

from nodehone.data.source import SOURCES, Size
from nodehone.data.splitting import check_split

# Nodes, edges, features, classes; homophily; isolated nodes; the first split's part sizes.
MEASURED = {
    "cora": ((2_708, 5_278, 1_433, 7), 0.810, 0, (140, 500, 1_000)),
    "citeseer": ((3_327, 4_552, 3_703, 6), 0.736, 48, (120, 500, 1_000)),
    "pubmed": ((19_717, 44_324, 500, 3), 0.802, 0, (60, 500, 1_000)),
    "cora_geom_gcn": ((2_708, 5_278, 1_433, 7), 0.810, 0, (1_192, 796, 497)),
    "pubmed_geom_gcn": ((19_717, 44_324, 500, 3), 0.802, 0, (9_463, 6_310, 3_944)),
    "photo": ((7_650, 119_081, 745, 8), 0.827, 115, None),
    "computers": ((13_752, 245_861, 767, 10), 0.777, 281, None),
    "coauthor_cs": ((18_333, 81_894, 6_805, 15), 0.808, 0, None),
    "coauthor_physics": ((34_493, 247_962, 8_415, 5), 0.931, 0, None),
    "photo_fixed": ((7_650, 119_081, 745, 8), 0.827, 115, (4_590, 1_530, 1_530)),
    "computers_fixed": ((13_752, 245_861, 767, 10), 0.777, 281, (8_251, 2_750, 2_751)),
    "coauthor_cs_fixed": ((18_333, 81_894, 6_805, 15), 0.808, 0, (10_999, 3_666, 3_668)),
    "coauthor_physics_fixed": ((34_493, 247_962, 8_415, 5), 0.931, 0, (20_695, 6_898, 6_900)),
    "cora_ml": ((2_995, 8_158, 2_879, 7), 0.789, 0, None),
    "dblp": ((17_716, 52_867, 1_639, 4), 0.828, 0, None),
    "texas": ((183, 279, 1_703, 5), 0.061, 0, (87, 59, 37)),
    "wisconsin": ((251, 450, 1_703, 5), 0.178, 0, (120, 80, 51)),
    "cornell": ((183, 277, 1_703, 5), 0.123, 0, (87, 59, 37)),
    "actor": ((7_600, 26_659, 932, 5), 0.217, 0, (3_648, 2_432, 1_520)),
    "chameleon": ((2_277, 31_371, 2_325, 5), 0.230, 0, (1_092, 729, 456)),
    "squirrel": ((5_201, 198_353, 2_089, 5), 0.222, 0, (2_496, 1_664, 1_041)),
    "chameleon_filtered": ((890, 8_854, 2_325, 5), 0.236, 0, None),
    "squirrel_filtered": ((2_223, 46_998, 2_089, 5), 0.207, 0, None),
    "minesweeper": ((10_000, 39_402, 7, 2), 0.683, 0, (5_000, 2_500, 2_500)),
    "tolokers": ((11_758, 519_000, 10, 2), 0.595, 0, (5_879, 2_939, 2_940)),
    "twitch_de": ((9_498, 153_138, 3_170, 2), 0.632, 0, None),
    "twitch_engb": ((7_126, 35_324, 3_170, 2), 0.556, 0, None),
    "twitch_es": ((4_648, 59_382, 3_170, 2), 0.580, 0, None),
    "twitch_fr": ((6_549, 112_666, 3_170, 2), 0.559, 0, None),
    "twitch_ptbr": ((1_912, 31_299, 3_170, 2), 0.571, 0, None),
    "twitch_ru": ((4_385, 37_304, 3_170, 2), 0.618, 0, None),
}


@pytest.mark.parametrize("name", MEASURED)
def test_a_graph_has_its_measured_statistics(name, real_graph):
    size, homophily, isolated, parts = MEASURED[name]
    dataset, source = real_graph(name), SOURCES.get(name)
    graph = dataset.graph
    found = (dataset.num_nodes, graph.num_edges, dataset.features.shape[1], dataset.num_classes)
    assert Size(*found) == Size(*size) == source.size
    ends = np.maximum(dataset.labels, 0)[graph.edge_index]  # PyG calls the unlabelled class 0
    assert np.mean(ends[0] == ends[1]) == pytest.approx(homophily, abs=5e-4)
    assert np.sum(graph.degree == 0) == isolated
    assert {kind: len(splits) for kind, splits in dataset.supplied.items()} == source.supplied
    for split in dataset.supplied.get("public", []):
        check_split(split, dataset, name)
    if parts:
        first = dataset.supplied["public"][0]
        assert (len(first.train), len(first.val), len(first.test)) == parts


def test_citeseers_unlabelled_nodes_have_no_role(real_graph):
    dataset = real_graph("citeseer_geom_gcn")
    assert len(dataset.labelled) == 3_327 - 15
    first = dataset.supplied["public"][0]
    roles = np.concatenate([first.train, first.val, first.test])
    assert np.array_equal(np.sort(roles), dataset.labelled)
