import pandas as pd
import pytest
from fabricated import fabricate, over

from nodehone.metrics.catalog import METRICS
from nodehone.report.figures.scorecard import scorecard
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import as_markdown
from nodehone.store.database import open_database
from nodehone.store.papers import read_table

from support import preset_cells, query

CELL = ["experiment", "dataset", "backbone", "corruption", "severity", "method", "metric"]


def test_each_verdict(tmp_path, monkeypatch):
    shared = read_table("published").iloc[0].to_dict() | {
        "experiment": "made",
        "dataset": "graph",
        "published": 0.8,
        "tolerance": 0.03,
    }
    rows = [
        shared | {"method": "edge"},
        shared | {"method": "far", "note": "rebuilt data"},
        shared | {"method": "absent"},
        shared | {"method": "other", "comparable": False, "note": "another split"},
    ]
    tables = {"published": pd.DataFrame(rows), "claims": read_table("claims")}
    monkeypatch.setattr("nodehone.store.papers.read_table", tables.get)
    fabricate(tmp_path, over("split", {"edge": [0.76, 0.78], "far": [0.831] * 2, "other": [0.8]}))
    with open_database(tmp_path) as connection:
        (exhibit,) = scorecard(ExperimentReader(connection, "made"))
    title, _, _, _, *lines = as_markdown(exhibit.content).splitlines()
    assert title.endswith("1 reproduced, 1 differs, 1 not run, 1 not comparable")
    assert [line.split("(%) | ")[1] for line in lines] == [
        "reproduced |  | 80.0 | 77.0 ± 1.4 | 2 | -3.0 | 3.0 |",
        "**differs** | rebuilt data | 80.0 | 83.1 ± 0.0 | 2 | +3.1 | 3.0 |",
        "not run |  | 80.0 |  |  |  | 3.0 |",
        "not comparable | another split | 80.0 | 80.0 | 1 | 0.0 | 3.0 |",
    ]


def test_a_figure_that_never_ran_is_not_run_even_if_it_is_not_comparable(tmp_path):
    fabricate(tmp_path, over("split", {"none": [0.5]}))
    verdicts = query(tmp_path, "SELECT verdict, count(*) FROM reproduction GROUP BY ALL")
    assert not read_table("published").comparable.all()
    assert verdicts == [("not run", len(read_table("published")))]


def test_published_figures_are_well_formed():
    figures = read_table("published")
    assert not figures.duplicated(["paper", "source", *CELL]).any()
    assert figures.comparable.dtype == bool
    assert (figures[~figures.comparable].note != "").all()
    assert (figures.tolerance >= 0).all()
    rates = figures.metric.map(lambda name: METRICS.get(name).is_rate)
    assert figures[rates].published.between(0, 1).all()


@pytest.mark.parametrize(
    ("method", "means"),
    [("none", [67.45, 41.95]), ("appnp", [74.93, 56.34]), ("pts", [76.63, 60.24])],
)
def test_the_pts_figures_give_the_papers_means_over_nine_graphs(method, means):
    figures = read_table("published")
    rows = figures[(figures.experiment == "pts_noise") & (figures.method == method)]
    assert list(100 * rows.groupby("severity").published.mean()) == pytest.approx(means, abs=0.01)


def test_every_comparable_figure_names_a_cell_of_a_preset():
    """A misspelt name would leave a figure "not run" for ever. A preset may omit a method."""
    figures = read_table("published").query("comparable")
    named = figures[["experiment", "dataset", "corruption", "severity", "backbone"]]
    cells = {cell[:5] for cell in preset_cells(set(figures.experiment))}
    assert set(named.itertuples(index=False, name=None)) - cells == set()
