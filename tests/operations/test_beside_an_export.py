"""A new method is ranked among an export's results, and paired only on the same predictions."""

import shutil

import numpy as np
import pytest
import yaml

from nodehone.core.errors import ConfigError, InputError
from nodehone.core.roles import Split
from nodehone.report.figures.leads import leads
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import as_markdown
from nodehone.store.database import build_database, open_database
from nodehone.store.fingerprints import fingerprint, same_predictions
from nodehone.study.export import export
from nodehone.study.merge import merge

from support import planned, query, run_study, tiny_experiment

RIVALS = ["none", {"name": "appnp", "restart": 0.2}]
OTHER_MODEL = {"name": "logistic", "inverse_penalty": 0.01}
BOARD = (
    "SELECT method, round(mean, 5), rank FROM leaderboard WHERE metric = 'accuracy' ORDER BY ALL"
)
PAIRS = """SELECT method, baseline, round(difference, 5) FROM comparisons
           WHERE metric = 'accuracy' AND method < baseline ORDER BY ALL"""


def experiment(methods, **changes):
    return tiny_experiment(**{"backbones": ["logistic"], "splits": 3, "methods": methods} | changes)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    run_study(folder / "results", experiment(RIVALS), experiment(["none"], name="another"))
    export([folder / "results"], folder / "shared", ["tiny/none"], 10**7, "")
    shutil.rmtree(folder / "results")
    return folder / "shared"


def beside(shared, tmp_path, mine):
    run_study(tmp_path / "mine", mine)
    merged = merge([tmp_path / "mine", shared], tmp_path / "beside")
    build_database(tmp_path / "beside")
    return merged


def lead_exhibits(results):
    with open_database(results) as connection:
        return list(leads(ExperimentReader(connection, "tiny")))


def test_the_ranking_is_that_of_running_all_together(shared, tmp_path):
    merged = beside(shared, tmp_path, experiment(["ppr_prob", "none"], focus="ppr_prob"))
    assert (merged.warnings, merged.conflicts) == ([], [])
    run_study(tmp_path / "together", experiment([*RIVALS, "ppr_prob"]))
    for sql in (BOARD, PAIRS):
        assert query(tmp_path / "beside", sql) == query(tmp_path / "together", sql) != []
    assert query(tmp_path / "beside", "SELECT DISTINCT experiment FROM results") == [("tiny",)]
    table, figure = lead_exhibits(tmp_path / "beside")
    assert table.name == "ppr_prob_against_rivals"
    assert table.content.header[2:] == ["none", "appnp"]
    gaps = {baseline: -100 * gap for baseline, method, gap in query(tmp_path / "beside", PAIRS)}
    drawn = figure.content.axes[0].lines[0].get_xdata()
    assert drawn == pytest.approx([gaps["none"], gaps["appnp"]], abs=0.01)


@pytest.mark.parametrize(
    "change", [{"backbones": [OTHER_MODEL]}, {"split": {"name": "random", "val": 0.1}}], ids=str
)
def test_other_predictions_are_ranked_but_not_paired(shared, tmp_path, change):
    merged = beside(shared, tmp_path, experiment(["pts"], **change))
    assert "pts had other predictions than none, appnp (logistic on csbm)" in merged.warnings[-1]
    methods = yaml.safe_load(merged.warnings[-1].split("`")[1])["methods"]
    assert methods == ["pts", *RIVALS]
    assert all(rank for *_, rank in query(tmp_path / "beside", BOARD))
    assert [pair[:2] for pair in query(tmp_path / "beside", PAIRS)] == [("appnp", "none")]
    (table,) = lead_exhibits(tmp_path / "beside")
    assert as_markdown(table.content).count("‡") == 2
    # A second merge keeps them apart, and the advice pairs them.
    merge([tmp_path / "beside"], tmp_path / "again")
    build_database(tmp_path / "again")
    assert len(query(tmp_path / "again", PAIRS)) == 1
    run_study(tmp_path / "mine", experiment(methods, **change))
    assert len(query(tmp_path / "mine", PAIRS)) == 3


def test_an_exports_jobs_never_stand_in_for_planned_ones(shared, tmp_path):
    run_study(tmp_path, experiment(["pts"]))
    merge([shared], tmp_path)
    build_database(tmp_path)
    assert len(query(tmp_path, PAIRS)) == 3
    rivals = planned(tmp_path, experiment(RIVALS)).of_stage("evaluate")
    assert not any((tmp_path / job.output).exists() for job in rivals)


def test_refusals(shared, tmp_path):
    run_study(tmp_path / "mine", experiment(["none"], name="mine", splits=1))
    with pytest.raises(InputError, match=r"no experiment called mine.*: another, tiny"):
        merge([tmp_path / "mine", shared], tmp_path / "beside")
    with pytest.raises(InputError, match="is an export, which a merge would spoil"):
        merge([tmp_path / "mine"], shared)
    with pytest.raises(ConfigError, match=r'focus is "ptz"; did you mean "pts"'):
        planned(tmp_path, experiment(["pts"], focus="ptz"))


def test_a_fingerprint_allows_for_rounding_and_no_more():
    rng, nodes = np.random.default_rng(0), np.arange(500)
    logits, split = rng.normal(size=(500, 4)), Split(nodes[:100], nodes[100:200], nodes[200:])

    def same(other, of_split=split):
        one, two = fingerprint(logits, split), fingerprint(other, of_split)
        return same_predictions({"clean": one}, {"clean": two, "noisy": one})

    assert same(logits + 1e-5 * rng.normal(size=logits.shape))
    assert not any(same(logits + 0.05 * rng.normal(size=logits.shape)) for _ in range(100))
    assert not same(logits, Split(nodes[:100], nodes[100:150], nodes[200:]))
    assert not same_predictions({}, {})
