"""Relations and context nodes, labels that carry more than a value, and how they are divided."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

import nodehone
from nodehone.api._arguments import problem_of
from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.method import method
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import Labels
from nodehone.core.target import Target


def test_a_graph_of_relations_is_their_union_and_keeps_each():
    relations = {
        "knows": Graph.from_edge_index([[0, 1], [1, 2]], 4),
        "uses": Graph.from_edge_index([[0, 2, 0], [3, 3, 1]], 4),
    }
    graph = Graph.of_relations(relations, {"device": 1})
    assert (graph.num_nodes, graph.num_predicted, graph.num_edges) == (4, 3, 4)
    assert graph.weights is None
    assert graph.degree.tolist() == [2, 2, 2, 2]
    assert graph.relations["uses"].degree.tolist() == [2, 1, 1, 2]


def test_a_labels_weight_time_and_group_stay_with_it():
    def labels(*nodes):
        index = np.array(nodes)
        return Labels(index, index % 2, weight=index / 2, time=index + 2000, group=index // 4)

    chosen = Labels.joined([labels(7, 2), labels(5)]).at(np.array([7, 3, 5]))
    for name, column in vars(labels(7, 5)).items():
        np.testing.assert_array_equal(getattr(chosen, name), column)


def test_a_random_sample_is_divided_without_its_training_nodes():
    nodes = np.arange(1_100)
    roles = {"train": nodes[:100], "stopped": nodes[100:400]}
    layout, labels = Layout(nodes, np.arange(2)), Labels(nodes, nodes % 2)
    problem = Problem(np.zeros((1_100, 2)), True, Target.numbered(2), labels, layout, roles=roles)
    split = examine(problem, "auto", Division(seed=0)).divide(problem)
    assert (len(split.train), len(split.val), len(split.test)) == (100, 700, 300)
    assert sorted([*split.train, *split.val, *split.test]) == nodes.tolist()
    assert split.test.min() >= 400
    assert not np.array_equal(split.test, examine(problem, "auto", Division(seed=1)).test)


def test_a_method_names_a_slot_that_exists():
    with pytest.raises(InputError, match=r'slot of the method "mine" is "refin".*"refine"'):
        method("mine", "refin")


def test_no_package_hides_a_public_function():
    import_module("nodehone.api.compare")
    assert all(callable(getattr(nodehone, name)) for name in nodehone.__all__ if name != "metrics")


def test_copies_of_a_problem_share_a_prediction_only_of_the_same_output():
    problem = problem_of(np.array([[2.0, 0.0], [0.0, 1.0]]), "logits")
    assert replace(problem, notes=["x"]).prediction is problem.prediction
    np.testing.assert_array_equal(replace(problem, is_logits=False).prediction, problem.output)
    other = replace(problem, output=np.zeros((2, 2)))
    np.testing.assert_array_equal(other.prediction, np.full((2, 2), 0.5))
