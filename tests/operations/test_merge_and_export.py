import json
import shutil
from dataclasses import replace

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from PIL import Image

from nodehone.core.errors import InputError
from nodehone.core.files import sha256_of
from nodehone.store import excerpt as excerpt_module
from nodehone.store.database import DATABASE
from nodehone.store.excerpt import write_excerpt
from nodehone.store.output_folder import RECEIPT
from nodehone.store.records import Conflict, Manifest, Record
from nodehone.study.export import size_of
from nodehone.study.merge import merge

from operating import EXPERIMENT, files_of, invoke, metrics
from support import ROOT, TINY_GRAPH, query, run_study, tiny_experiment


def merged(target, *sources):
    result = invoke("merge", *sources, "--into", target, "--no-render")
    assert result.exit_code == 0, result.exception
    return result.output


def machine(results, host, **changes):
    """A copy of the folder in which the experiment has ``changes``."""
    folder = shutil.copytree(results, results.with_name(host))
    run_study(folder, EXPERIMENT | changes)
    return folder


def edit_manifest(results, change):
    (path,) = results.glob("experiments/*/*.json")
    path.write_text(change(path.read_text()))


def test_an_experiment_shared_out_by_method_is_whole_again(results, undisturbed, tmp_path):
    parts = [machine(results, method, methods=[method]) for method in ("none", "appnp")]
    before = [files_of(part, ".") for part in parts]
    assert "No cell conflicts" in merged(tmp_path / "all", *parts)
    assert metrics(tmp_path / "all") == metrics(undisturbed)
    assert query(tmp_path / "all", "SELECT DISTINCT status FROM runs") == [("done",)]
    ((config,),) = query(tmp_path / "all", "SELECT config FROM stored.experiments")
    assert [method["name"] for method in json.loads(config)["methods"]] == ["none", "appnp"]
    assert [files_of(part, ".") for part in parts] == before


def test_two_unfinished_runs_complete_each_other(results, undisturbed, tmp_path):
    other = shutil.copytree(results, tmp_path / "other")
    for shard in [*results.glob("shards/*/split0-*"), *other.glob("shards/*/split1-*")]:
        shard.unlink()
    merged(results, other)
    assert metrics(results) == metrics(undisturbed)
    assert files_of(results, "experiments") == files_of(undisturbed, "experiments")


def test_cells_that_disagree_are_reported_and_the_first_folder_wins(results, undisturbed, tmp_path):
    (shard,) = results.glob("shards/*/split1-*-none-*")
    table = pq.read_table(shard)
    values = pc.if_else(pc.equal(table["name"], "accuracy"), 0.125, table["value"])
    pq.write_table(table.set_column(table.schema.get_field_index("value"), "value", values), shard)
    record = Record.read(results, shard.stem[-16:])
    replace(record, output_checksum=sha256_of(shard)).write(results)

    for _ in range(2):  # merging again adds nothing
        output = merged(tmp_path / "all", undisturbed, results)
    assert f"tiny, csbm, none: 2 dropped from {results}" in output
    assert metrics(tmp_path / "all") == metrics(undisturbed)
    found = "SELECT split, method, part, metric, kept, dropped FROM conflicts ORDER BY part"
    expected = (
        "SELECT split, method, part, metric, value, 0.125 FROM results "
        "WHERE split = 1 AND method = 'none' AND metric = 'accuracy' ORDER BY part"
    )
    assert query(tmp_path / "all", found) == query(undisturbed, expected)


def test_unequal_budgets_are_pointed_out(results, tmp_path):
    output = merged(tmp_path / "all", results, machine(results, "hasty", trials=1))
    assert "has trials: 5" in output
    assert query(tmp_path / "all", "SELECT max(trial) FROM trials") == [(4,)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"refine"', '"calibrate"', "rename one"), ('"shards/', '"../', "not in that folder")],
)
def test_what_cannot_be_merged_is_refused_first(results, undisturbed, tmp_path, old, new, message):
    edit_manifest(results, lambda text: text.replace(old, new))
    with pytest.raises(InputError, match=message):
        merge([undisturbed, results], tmp_path / "all")
    assert files_of(tmp_path / "all", "shards", "runs", "experiments") == {}


def test_a_folder_without_results_is_refused(tmp_path):
    for command in (["status", "-r"], ["build", "-r"], ["merge", "--into", tmp_path / "all"]):
        assert "holds no experiment" in str(invoke(*command, tmp_path).exception)
    assert not list(tmp_path.iterdir())


def test_stored_conflicts_of_version_1_are_read():
    (conflict,) = Conflict.read_all(ROOT / "tests" / "fixtures" / "merged_v1")
    assert (conflict.method, conflict.kept, conflict.dropped) == ("pts", 0.75, 0.5)


def test_build_and_export_need_only_manifests_records_and_shards(results, undisturbed, tmp_path):
    ladder = machine(results, "b", name="ladder", corruption={"severities": [0, 1], "draws": 1})
    for path in results.iterdir():
        if path.name not in ("experiments", "runs", "shards"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    # As if an earlier source had made them: no plan of today's has these names.
    for path in results.glob("shards/*/*"):
        path.rename(path.with_name(f"old-{path.name}"))
    edit_manifest(results, lambda text: text.replace("shards/csbm/", "shards/csbm/old-"))

    assert invoke("build", "--results", results).exit_code == 0
    assert metrics(results) == metrics(undisturbed)
    assert (results / "figures" / "tiny" / "captions.json").exists()

    out = tmp_path / "reference"
    exported = invoke("export", results, ladder, "--out", out, "--figure", "lad*/accuracy_by*")
    assert exported.exit_code == 0, exported.exception
    assert size_of(out) < 2e6
    for view in ("results", "leaderboard", "comparisons"):
        assert query(out, f"FROM {view} ORDER BY ALL") == query(ladder, f"FROM {view} ORDER BY ALL")
    assert query(ladder, "FROM trials") != query(out, "FROM trials") == []
    index = (out / "README.md").read_text()
    assert "nodehone export results b --out reference" in index
    assert str(tmp_path) not in index
    assert sorted(path.name for path in out.glob("leaderboards/*")) == ["ladder.md", "tiny.md"]
    picture, *_ = out.glob("figures/ladder/*.png")
    assert picture.relative_to(out).as_posix() in index
    with Image.open(picture) as image:
        assert len(image.getcolors()) > 10

    before = files_of(out, ".")
    too_small = invoke("export", results, "--out", out, "--max-mb", 0.01, "--figure", "none/none")
    assert "raise --max-mb" in str(too_small.exception)
    assert files_of(out, ".") == before
    assert "not an earlier export" in str(invoke("export", ladder, "--out", results).exception)


@pytest.mark.parametrize("receipt", [True, False])
def test_a_second_export_loses_nothing_of_the_users(undisturbed, tmp_path, receipt):
    out = tmp_path / "shared"
    assert invoke("export", undisturbed, "--out", out).exit_code == 0
    (figure,) = out.glob("figures/tiny/*.png")
    (out / "figures" / "my_plot.png").write_bytes(b"mine")
    notes = (out / "README.md").read_text() + "My notes.\n"
    (out / "README.md").write_text(notes)
    if not receipt:
        (out / RECEIPT).unlink()
    assert invoke("export", undisturbed, "--out", out, "--figure", "none/none").exit_code == 0
    assert (out / "figures" / "my_plot.png").read_bytes() == b"mine"
    assert [path.read_text() for path in out.glob("kept/*/README.md")] == [notes]
    assert not figure.exists()
    assert len(list(out.glob("kept/*/figures/tiny/*.png"))) == (not receipt)


def test_an_export_that_keeps_an_experiment_is_that_of_all_the_shards(tmp_path):
    """The kept one is named as a paper's claim is, and both are ranked over two graphs."""
    datasets = [TINY_GRAPH | {"label": label, "seed": n} for n, label in enumerate(("cora", "b"))]
    backbones = [{"name": "logistic", "label": label} for label in ("dss", "gcn")]
    keys = {"task": "calibrate", "datasets": datasets, "backbones": backbones, "splits": 2}
    results, whole, pieced = (tmp_path / name for name in ("results", "whole", "pieced"))
    run_study(
        results,
        tiny_experiment(name="dss_calibration", methods=["none", "vector"], **keys),
        tiny_experiment(name="other", methods=["none", "temperature"], **keys),
    )
    assert invoke("export", results, "--out", whole).exit_code == 0
    shutil.copytree(whole, pieced)
    shutil.rmtree(results / "experiments" / "dss_calibration")
    assert invoke("export", results, "--out", pieced, "--keep").exit_code == 0

    assert query(whole, "FROM claims WHERE measured IS NOT NULL") != []
    views = "SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
    for (view,) in query(whole, views):
        sql = f"FROM {view} ORDER BY ALL"
        assert str(query(pieced, sql)) == str(query(whole, sql)), view
    for folder in ("figures", "leaderboards"):
        kept, made = (
            {f.name: f.read_bytes() for f in e.glob(f"{folder}/**/*.*")} for e in (pieced, whole)
        )
        assert kept == made != {}
    (introduction, *kept), (_, *made) = (
        (e / "README.md").read_text().split("\n## ") for e in (pieced, whole)
    )
    assert kept == made
    assert "without what it left out: 1." in introduction

    (pieced / "leaderboards" / "dss_calibration.md").unlink()
    lost = invoke("export", results, "--out", pieced, "--keep")
    assert 'has lost a file of "dss_calibration"' in str(lost.exception)


@pytest.mark.parametrize(
    ("changes", "lost"),
    [
        ({"methods": ["none", "pts"]}, "method appnp"),
        ({"datasets": [TINY_GRAPH | {"label": "other"}]}, "dataset csbm"),
        ({"splits": 1}, "split 1"),
    ],
)
def test_keep_drops_no_result_of_a_namesake_unless_told_to(results, tmp_path, changes, lost):
    out, namesake = tmp_path / "shared", machine(results, "namesake", **changes)
    assert invoke("export", results, "--out", out).exit_code == 0
    before = files_of(out, ".")
    refused = invoke("export", namesake, "--out", out, "--keep")
    assert f'"tiny" ({lost})' in str(refused.exception)
    assert files_of(out, ".") == before
    assert invoke("export", namesake, "--out", out, "--keep", "--replace").exit_code == 0
    assert metrics(out) == metrics(namesake)


def test_keep_renews_an_experiment_only_once_its_jobs_have_finished(results, tmp_path):
    out, renewed = tmp_path / "shared", machine(results, "renewed", trials=2)
    assert invoke("export", results, "--out", out).exit_code == 0
    unfinished = shutil.copytree(renewed, tmp_path / "unfinished")
    for shard in unfinished.glob("shards/*/split1-*-appnp-*"):
        shard.unlink()
    refused = invoke("export", unfinished, "--out", out, "--keep")
    assert '"tiny" (1 of its cells)' in str(refused.exception)
    assert invoke("export", renewed, "--out", out, "--keep").exit_code == 0
    assert metrics(out) == metrics(renewed) != metrics(results)


@pytest.mark.parametrize("failed", [False, True])
def test_a_kept_experiment_loses_no_job_that_a_new_one_shares_and_has_not_finished(
    results, tmp_path, failed
):
    out, other = tmp_path / "shared", machine(results, "other", name="other")
    assert invoke("export", results, "--out", out).exit_code == 0
    views = [f"FROM {view} WHERE experiment = 'tiny' ORDER BY ALL" for view in ("results", "runs")]
    before = [query(out, sql) for sql in views]
    shutil.rmtree(other / "experiments" / "tiny")
    (manifest,) = Manifest.read_all(other)
    for entry in (each for each in manifest.entries if each.method == "appnp"):
        (other / entry.output).unlink()
        if failed:
            replace(Record.read(other, entry.job), status="failed").write(other)
    assert invoke("export", other, "--out", out, "--keep").exit_code == 0
    assert [query(out, sql) for sql in views] == before


def test_an_analysis_keeps_its_curves_longer_than_a_method(tmp_path, monkeypatch):
    experiments = (
        tiny_experiment(backbones=["logistic"], methods=["appnp", "pts"], analyses=["depth"]),
        tiny_experiment(name="other", task="calibrate", backbones=["logistic"], methods=["none"]),
    )
    run_study(tmp_path, *experiments)
    monkeypatch.setattr(
        excerpt_module, "_OMISSIONS", dict([*excerpt_module._OMISSIONS.items()][:4])
    )
    write_excerpt(tmp_path / DATABASE, tmp_path / "excerpt.duckdb", 0)
    curves = "SELECT DISTINCT curve FROM curves"
    assert {("depth",), ("reliability",)} <= set(query(tmp_path, curves))
    assert query(tmp_path / "excerpt.duckdb", curves) == [("depth",)]


def test_an_excerpt_gives_up_more_to_meet_its_limit(results, tmp_path):
    excerpt = tmp_path / DATABASE
    assert write_excerpt(results / DATABASE, excerpt, 10**9) == ["trials"]
    assert query(excerpt, "SELECT count(DISTINCT part) FROM results") == [(2,)]
    assert write_excerpt(results / DATABASE, excerpt, 0)[-1] == "validation metrics"
    assert query(excerpt, "SELECT DISTINCT part FROM results") == [("test",)]
