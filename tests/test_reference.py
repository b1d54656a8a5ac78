"""The findings agree with the reference database, and a job of other code is noticed."""

import runpy

import pytest

from support import ROOT, query, run_study, tiny_experiment


def script(name):
    return runpy.run_path(str(ROOT / "scripts" / f"{name}.py"))


@pytest.fixture(scope="module")
def pages():
    return script("findings")["pages"]()


@pytest.mark.parametrize("name", ["docs/findings.md", "README.md"])
def test_the_page_says_what_the_reference_database_does(pages, name):
    written = (ROOT / name).read_text(encoding="utf-8")
    assert written == pages[ROOT / name], "Run `python scripts/findings.py`."


def test_the_reference_is_small_whole_and_well_replicated():
    reference = ROOT / "results" / "reference"
    assert sum(file.stat().st_size for file in reference.rglob("*") if file.is_file()) <= 10e6
    assert query(reference, "FROM runs WHERE status NOT IN ('done', 'skipped')") == []
    designs = """SELECT count(DISTINCT split), count(DISTINCT seed) FROM results
                 GROUP BY experiment, dataset, backbone, method"""
    assert set(query(reference, designs)) == {(10, 1), (10, 3), (1, 5), (1, 10)}


def test_a_job_that_todays_plan_lacks_is_named_and_only_its_experiment_runs_again(tmp_path):
    experiment = tiny_experiment(methods=["none", "pts"])
    run_study(tmp_path, experiment)
    unplanned = script("reference")["unplanned"]
    assert unplanned(tmp_path, [{"experiments": [experiment]}]) == []
    (job,) = unplanned(tmp_path, [{"experiments": [experiment | {"trials": 21}]}])
    assert query(tmp_path, "SELECT method FROM runs WHERE job = ?", job[2]) == [("pts",)]

    outdated, same = script("reference")["outdated"], {"experiments": [experiment]}
    assert outdated(tmp_path, same) == {"experiments": []}
    assert outdated(tmp_path / "absent", same) == same
    for methods in (["none"], ["none", "pts", "appnp"]):
        changed = {"experiments": [experiment | {"methods": methods}]}
        assert outdated(tmp_path, changed) == changed
