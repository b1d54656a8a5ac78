import pytest
from fabricated import Score, fabricate

from nodehone.report.figures.critical_difference import cliques, critical_difference
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database


@pytest.mark.parametrize(
    ("gap", "expected"),
    [(0.4, []), (1.1, [(0, 1), (1, 3)]), (1.6, [(0, 2), (1, 3)]), (9, [(0, 4)])],
)
def test_cliques_are_the_longest_runs_within_the_gap(gap, expected):
    assert cliques([1, 2, 2.5, 3, 5], gap) == expected


def test_the_diagram_joins_only_what_it_cannot_tell_apart(tmp_path):
    # On six graphs the critical difference of three methods is 1.35.
    scores = [
        Score(method, value, dataset=graph)
        for graph in "abcdef"
        for method, value in {"none": 0.5, "good": 0.6, "best": 0.7}.items()
    ]
    with open_database(fabricate(tmp_path, scores)) as connection:
        (exhibit,) = critical_difference(ExperimentReader(connection, "made"))
    (axes,) = exhibit.content.axes
    assert "6 graphs, CD = 1.35" in axes.get_title()
    labels = [text.get_text().split() for text in axes.texts]
    assert labels == [["best", "1.00"], ["good", "2.00"], ["3.00", "none"]]
    bars = [line.get_xdata() for line in axes.lines if line.get_color() == "black"]
    assert [list(bar) for bar in bars] == [[1, 2], [2, 3]]
