"""The findings agree with the reference database, and today's code still gives its numbers."""

import json
import runpy
from dataclasses import replace

import pytest

from nodehone.core.method import METHODS
from nodehone.models.declaration import BACKBONES
from nodehone.refinement.ppr_prob import ppr_prob
from nodehone.store.database import build_database
from nodehone.study.identity import source_of

from support import ROOT, TINY_MLP, query, run_study, tiny_experiment

REFERENCE = ROOT / "results" / "reference"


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
    assert sum(file.stat().st_size for file in REFERENCE.rglob("*") if file.is_file()) <= 20e6
    assert query(REFERENCE, "FROM runs WHERE status NOT IN ('done', 'skipped')") == []
    designs = """SELECT count(DISTINCT split), count(DISTINCT seed) FROM results
                 GROUP BY experiment, dataset, backbone, method"""
    assert set(query(REFERENCE, designs)) == {(5, 1), (10, 1), (10, 3), (1, 5), (1, 10)}


def test_a_claim_is_not_run_only_for_want_of_its_graph():
    not_run = query(REFERENCE, "SELECT note FROM claims WHERE verdict = 'not run'")
    assert [note for (note,) in not_run if "could not download" not in (note or "")] == []


def test_every_method_and_backbone_has_a_result():
    chains, backbones = (
        {name for (name,) in query(REFERENCE, f"SELECT DISTINCT {column} FROM results")}
        for column in ("method", "backbone")
    )
    methods = {step for chain in chains for step in chain.split("+")}
    assert METHODS.entries().keys() - methods == {"split"}  # which every plain score implies
    assert BACKBONES.entries().keys() <= backbones


def test_each_experiment_names_its_commit_and_versions_and_each_task_is_probed():
    provenance = json.loads((ROOT / "results" / "provenance.json").read_bytes())
    tasks = dict(query(REFERENCE, "SELECT DISTINCT experiment, task FROM results"))
    assert provenance.keys() == tasks.keys()
    assert all(each["commit"] and each["versions"]["numpy"] for each in provenance.values())
    assert {tasks[name] for name in script("reference")["PROBES"]} == set(tasks.values())


@pytest.mark.slow
def test_todays_code_gives_the_numbers_of_the_reference(mirror, monkeypatch):
    monkeypatch.setenv("NODEHONE_DATA_MIRROR", mirror)
    script("reference")["check"]()


def test_an_experiment_runs_again_only_if_it_is_set_otherwise_or_its_numbers_move(
    tmp_path, monkeypatch
):
    experiment = tiny_experiment(backbones=["logistic"], methods=["none", "pts"], splits=2)
    run_study(tmp_path, experiment)
    outdated, same = script("reference")["outdated"], {"experiments": [experiment]}
    assert outdated(tmp_path, same) == {"experiments": []}
    assert outdated(tmp_path / "absent", same) == same
    for methods in (["none"], ["none", "pts", "appnp"]):
        changed = {"experiments": [experiment | {"methods": methods}]}
        assert outdated(tmp_path, changed) == changed

    def another_formula(probs, graph, *, restart, steps, sharpen):
        return ppr_prob(probs, graph, restart=1 - restart, steps=steps)

    other = replace(METHODS.get("pts"), function=another_formula)
    monkeypatch.setitem(METHODS._entries, "pts", other)
    assert outdated(tmp_path, same) == same


def test_an_unfinished_experiment_is_not_exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ood.yaml").touch()
    run_study(tmp_path / "ood", tiny_experiment(backbones=["logistic"]))
    next(tmp_path.glob("ood/shards/*/*.parquet")).unlink()
    build_database(tmp_path / "ood")
    monkeypatch.setattr("subprocess.run", None)  # which would write the real reference
    with pytest.raises(SystemExit, match="ood has unfinished experiments: tiny"):
        script("reference")["export"](["ood"], "20")


def test_networks_outlive_an_edit_only_for_the_same_labels_and_options(tmp_path, monkeypatch):
    run_study(tmp_path, tiny_experiment(splits=2))
    before = query(tmp_path, "SELECT value FROM results ORDER BY ALL")
    edited = replace(source_of("nodehone.study.stages.train"), digest="edited")
    monkeypatch.setattr("nodehone.study.dataset_plan.source_of", lambda *code: edited)
    keep = script("reference")["keep_networks"]

    def kept(**changes):
        experiment = tiny_experiment(splits=2, **changes)
        return keep({"results_dir": str(tmp_path), "experiments": [experiment]})

    assert kept(split={"name": "random", "val": 0.1}) == 0
    assert kept(backbones=[TINY_MLP | {"dropout": 0.1}]) == 0
    assert kept(seeds=2) == 2
    monkeypatch.setattr("nodehone.study.stages.train.run", None)
    run_study(tmp_path, tiny_experiment(splits=2))
    assert query(tmp_path, "SELECT value FROM results ORDER BY ALL") == before
