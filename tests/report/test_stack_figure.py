"""The figure of ``stack`` against its rivals."""

import pytest
from fabricated import fabricate, over

from nodehone.report.figures.stack import stack_against_rivals
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database

SCORES = {"none": [0.5, 0.6], "pts": [0.6, 0.64], "stack": [0.7, 0.82]}


def test_experiments_with_the_same_methods_share_one_figure(tmp_path):
    fabricate(tmp_path, over("split", SCORES, dataset="cora"), "a")
    halved = {method: [score / 2 for score in scores] for method, scores in SCORES.items()}
    risks = over("split", halved, dataset="risks", metric="roc_auc")
    fabricate(tmp_path, risks, "b", metrics=("roc_auc",))
    fabricate(tmp_path, over("split", {"none": [0.5], "stack": [0.6]}, dataset="alone"), "c")
    with open_database(tmp_path) as connection:
        (shared,), second, without_rivals = (
            list(stack_against_rivals(ExperimentReader(connection, name))) for name in "abc"
        )
    assert second == without_rivals == []
    (axes,) = shared.content.axes
    assert [label.get_text().split("\n")[0] for label in axes.get_yticklabels()] == [
        "cora",
        "risks",
    ]
    gains = {line.get_label(): list(line.get_xdata()) for line in axes.lines}
    assert gains["pts"] == pytest.approx([7, 3.5])
    assert gains["stack"] == pytest.approx([21, 10.5])
