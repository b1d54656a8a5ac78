"""A growing graph: when a node is judged, NAPS, the calibration sweep and EdgeEx's rules."""

import numpy as np
import pytest

from nodehone.conformal.growth import edgeex
from nodehone.conformal.naps import growing_naps
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.timeline import Timeline
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.sources.csbm import load_csbm
from nodehone.report.figures import growth
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database

from support import planned, query, run_study, tiny_experiment

NAN = np.nan
SMALL = {"hidden": 8, "epochs": 30}
RNG = np.random.default_rng(0)


def grows(**changes):
    graph = {"name": "csbm", "nodes": 600, "classes": 3, "features": 8, "degree": 6, "signal": 1}
    keys = {"task": "inductive", "datasets": [graph], "backbones": [{"name": "gcn", **SMALL}]}
    return tiny_experiment(
        **keys | {"methods": ["nodeex"], "orders": 2, "checkpoints": 2} | changes
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    backbones = [{"name": name, **SMALL} for name in ("mlp", "gat", "appnp")]
    nobody = {"name": "growing_naps", "label": "nobody", "min_neighbors": 999}
    run_study(
        folder,
        grows(name="times", orders=30, checkpoints=6, calibration_sizes=[19, 199]),
        grows(name="naps", times=[1, 0.1], methods=[{"name": "growing_naps", "hops": 1}, nobody]),
        grows(name="backbones", backbones=backbones, methods=["stale", "nodeex"]),
    )
    return folder


def metrics(results, experiment, method="nodeex", backbone="gcn"):
    sql = "SELECT metric, value FROM results WHERE (experiment, method, backbone) = (?, ?, ?)"
    return dict(query(results, sql, experiment, method, backbone))


def curve(results, experiment, name, series=""):
    sql = "SELECT x, y FROM curves WHERE (experiment, curve, series) = (?, ?, ?)"
    return dict(
        query(results, f"{sql} AND method <> 'nobody' ORDER BY x", experiment, name, series)
    )


def test_a_timeline_by_hand():
    covered = np.array([[1, 0, 1], [NAN, 1, 0], [NAN, NAN, 1], [NAN, NAN, NAN]])
    sizes = np.array([[2, 1, 1], [NAN, 3, 1], [NAN, NAN, 2], [NAN, NAN, NAN]])
    timeline = Timeline(covered, sizes, np.array([0, 1, 2, 2]))  # the last node is declined
    assert timeline.coverage_at(timeline.arrivals) == 1
    assert timeline.coverage_at(timeline.arrivals + 1) == 0
    assert timeline.best_times()[:3].tolist() == [1, 2, 2]
    assert timeline.coverage_at(timeline.best_times()) == pytest.approx(1 / 3)
    drawn = np.array([timeline.drawn_times(RNG) for _ in range(50)])
    assert [set(times) for times in drawn.T] == [{0, 1, 2}, {1, 2}, {2}, {2}]


def test_any_time_fixed_in_advance_is_valid_and_the_best_time_is_not(results):
    found = metrics(results, "times")
    expected, band = found["expected_coverage"], 4 * found["coverage_error"]
    for name in ("coverage_on_arrival", "coverage_at_drawn_time", "final_coverage"):
        assert found[name] == pytest.approx(expected, abs=band)
    # Both share each order's calibration set, so their difference is far steadier than either.
    assert found["coverage_at_best_time"] < found["coverage_at_drawn_time"] - 0.015
    assert curve(results, "times", "coverage_by_delay")[0] == found["coverage_on_arrival"]


def test_the_matrix_is_empty_until_a_node_arrives(results):
    half, last = (curve(results, "times", "coverage_matrix", time) for time in ("0.5", "1"))
    assert [value is None for value in half.values()] == [False] * 50 + [True] * 50
    assert set(last.values()) == {0, 1}


def test_coverage_scatters_by_the_beta_law_of_each_calibration_size(results):
    means, sds = (
        curve(results, "times", "calibration_sweep", s) for s in ("coverage", "coverage_sd")
    )
    for size in (19, 199):
        lawful = np.sqrt(0.09 * 481 / ((480 - size) * (size + 2)))
        assert means[size] == pytest.approx(0.9, abs=4 * lawful / np.sqrt(30))
        assert sds[size] == pytest.approx(lawful, rel=0.4)


def test_naps_declines_nodes_without_a_calibration_neighbour(results):
    path = Graph.from_edge_index([[0, 1, 2], [1, 2, 3]], 5)
    calibration = Calibration.sorted(np.array([0]), np.array([0.3]))
    found = growing_naps(path).thresholds(calibration, np.array([[1, 2, 3, 4]]), 0.5, RNG)
    np.testing.assert_array_equal(found.value, [[0.3, 0.3, NAN, NAN]])

    declined = curve(results, "naps", "growth", "declined_share")
    assert list(declined) == [0.1, 1]
    # A node has 6 neighbours on average, and a tenth of all nodes calibrate.
    assert declined[1] == pytest.approx(np.exp(-0.6), abs=0.08)
    nobody = metrics(results, "naps", "nobody")
    assert (nobody["declined_share"], nobody.get("coverage")) == (1, None)


def test_capped_naps_takes_the_highest_score_of_too_few_neighbours():
    path = Graph.from_edge_index([[0, 1, 2], [1, 2, 3]], 5)
    calibration = Calibration.sorted(np.array([0, 2]), np.array([0.7, 0.3]))
    for capped, expected in {False: [0.7, np.inf, NAN], True: [0.7, 0.3, NAN]}.items():
        naps = growing_naps(path, hops=1, capped=capped)
        found = naps.thresholds(calibration, np.array([[1, 3, 4]]), 0.4, RNG)
        np.testing.assert_array_equal(found.value, [expected])


def test_only_a_backbone_that_reads_the_graph_makes_a_threshold_stale(results):
    for backbone in ("mlp", "gat", "appnp"):
        stale, fresh = (metrics(results, "backbones", m, backbone) for m in ("stale", "nodeex"))
        assert (stale["set_size"] == pytest.approx(fresh["set_size"])) == (backbone == "mlp")


def test_the_figures_show_the_stored_numbers(results):
    makers = (growth.coverage_matrix, growth.coverage_by_choice_of_time, growth.calibration_sweep)
    with open_database(results) as connection:
        reader = ExperimentReader(connection, "times")
        matrix, times, sweep = (next(maker(reader)).content.axes[0] for maker in makers)
    assert matrix.collections[0].get_array().shape == (100, 6)
    best = metrics(results, "times")["coverage_at_best_time"]
    assert times.lines[1].get_ydata()[-1] == pytest.approx(100 * best)
    assert list(sweep.lines[1].get_xdata()) == [19, 199]


@pytest.mark.parametrize("changes", [{"times": [0]}, {"times": []}, {"calibration_sizes": [0]}])
def test_refuses(tmp_path, changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        planned(tmp_path, grows(**changes))


@pytest.mark.parametrize("miscoverage", [0.05, 0.1, 0.25, 0.5])
@pytest.mark.parametrize("degree", [0.01, 4])
def test_the_authors_rule_has_the_test_weight_in_the_total_alone(miscoverage, degree):
    graph = load_csbm(nodes=60, degree=degree).graph
    for count in range(19, 60, 5):
        scores = np.sort(RNG.random(count))
        weights = 1 / np.maximum(graph.degree[:count], 1)
        shares = np.cumsum(weights[::-1]) / (weights.sum() + weights.max())
        highest = max(np.count_nonzero(shares < miscoverage - 1e-12), 1)
        calibration = Calibration.sorted(np.arange(count), scores)
        rule = edgeex(graph, published=True)
        found = rule.thresholds(calibration, np.array([[59]]), miscoverage, RNG)
        assert (found.value.item(), found.inclusive.item()) == (scores[-highest], False)


def test_the_authors_rule_excludes_the_others():
    with pytest.raises(InputError, match="a rule of its own"):
        edgeex(Graph.from_edge_index([], 2), published=True, conservative=True)
