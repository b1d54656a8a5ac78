"""The analysis `two_communities` stores the example's values, and its figure draws them."""

import pytest

from nodehone.report.figures.two_communities import two_communities
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database

from support import run_study, tiny_experiment


def test_only_pts_keeps_the_less_confident_community_right(tmp_path):
    run_study(tmp_path, tiny_experiment(backbones=["logistic"], analyses=["two_communities"]))
    with open_database(tmp_path) as connection:
        (exhibit,) = two_communities(ExperimentReader(connection, "tiny"))
    lines = {line.get_label(): line.get_ydata() for line in exhibit.content.axes[0].lines}
    expected = {"appnp": 0.4830, "ppr_prob": 0.4943, "pts": 0.7280}
    assert {name: lines[name][3] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert {lines[name][0] for name in expected} == {0.6}
