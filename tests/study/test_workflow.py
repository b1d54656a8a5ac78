"""The real workflow, run by Snakemake from a copy of the checkout that the tests may edit."""

import shutil

import pytest

from support import ROOT, query, snakemake, tiny_experiment

METRICS = "FROM results ORDER BY ALL"
RESULTS = "my results; $(x) 'a'"  # reaches shell commands and must stay text


def config(*methods):
    noise = {"kind": "gaussian", "severities": [0, 0.1], "draws": 1}
    experiment = tiny_experiment(methods=list(methods), corruption=noise, splits=2)
    return {"results_dir": RESULTS, "experiments": [experiment]}


def written(results):
    """When each file was last written."""
    return {p.relative_to(results): p.stat().st_mtime_ns for p in results.rglob("*") if p.is_file()}


def rewritten(results, before, *folders):
    after = written(results)
    return sorted(p for p in after if p.parts[0] in folders and after[p] != before.get(p))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for folder in ("src", "rules", "workflow", "profiles"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copy(ROOT / "Snakefile", root)
    return root


@pytest.fixture(scope="module")
def finished(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    snakemake(folder, config("none", "pts"), "--cores", "2", root=checkout)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """A copy of the finished study, without Snakemake's own memory of it."""
    shutil.copytree(finished / RESULTS, tmp_path / RESULTS)
    return tmp_path


def test_a_run_fills_the_views_and_renders_the_report(finished):
    results = finished / RESULTS
    sql = (
        "SELECT method, n FROM leaderboard WHERE severity = 0.1 AND metric = 'accuracy' ORDER BY 1"
    )
    assert query(results, sql) == [("none", 2), ("pts", 2)]
    assert query(results, "SELECT count(*), count_if(selected) FROM trials") == [(80, 4)]
    complete = "status = 'done' AND seconds > 0 AND peak_memory_mb > 0 AND data_checksum NOT NULL"
    assert query(results, f"SELECT count(*), bool_and({complete}) FROM runs") == [(13, True)]
    for suffix in ("md", "csv", "tex"):
        assert "pts" in (results / f"leaderboards/tiny.{suffix}").read_text(encoding="utf-8")
    figure = results / "figures/tiny/accuracy_by_severity"
    assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_a_second_run_does_nothing(finished, checkout):
    before = written(finished / RESULTS)
    done = snakemake(finished, config("none", "pts"), root=checkout)
    assert "Nothing to be done" in done.stdout + done.stderr
    assert written(finished / RESULTS) == before


def test_adding_a_method_trains_nothing_and_removing_it_again_is_seen(folder, checkout):
    results = folder / RESULTS
    before, metrics = written(results), query(results, METRICS)
    snakemake(folder, config("none", "pts", "appnp"), root=checkout)
    fresh = rewritten(results, before, "checkpoints", "predictions", "shards")
    assert [path.name.split("-")[3] for path in fresh] == ["appnp", "appnp"]
    assert len(query(results, METRICS)) == 1.5 * len(metrics)

    snakemake(folder, config("none", "pts"), root=checkout)
    assert query(results, METRICS) == metrics


def test_editing_a_method_reruns_it_alone(folder, checkout):
    results, source = folder / RESULTS, checkout / "src/nodehone/refinement/none.py"
    before, original = written(results), source.read_text(encoding="utf-8")
    old = "SELECT avg(value) FROM results WHERE method = 'none' AND metric = 'accuracy'"
    ((accuracy,),) = query(results, old)
    source.write_text(original + "\n# an edit\n", encoding="utf-8")
    try:
        snakemake(folder, config("none", "pts"), root=checkout)
    finally:
        source.write_text(original, encoding="utf-8")
    fresh = rewritten(results, before, "checkpoints", "predictions", "shards")
    assert [path.name.split("-")[3] for path in fresh] == ["none", "none"]
    assert query(results, old) == [(pytest.approx(accuracy),)]


def test_one_core_stores_the_same_metrics_as_two(finished, checkout, tmp_path):
    target = f"{RESULTS}/results.duckdb"
    snakemake(tmp_path, config("none", "pts"), "--cores", "1", "--", target, root=checkout)
    for sql in (METRICS, "FROM trials ORDER BY ALL"):
        assert query(tmp_path / RESULTS, sql) == query(finished / RESULTS, sql) != []


def test_a_bad_config_stops_before_any_job(tmp_path):
    done = snakemake(tmp_path, config("apnp"), check=False)
    assert done.returncode != 0
    assert 'study.yaml: experiments[0].methods[0] is "apnp"; did you mean "appnp"?' in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / RESULTS).exists()
