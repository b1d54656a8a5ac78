"""The real workflow, run by Snakemake from a copy of the checkout that the tests may edit."""

import re
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from support import ROOT, planned, query, snakemake, tiny_experiment

pytestmark = pytest.mark.slow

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
    source.write_text(original.replace("probs.copy()", "probs + 0"), encoding="utf-8")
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


@contextmanager
def edited(checkout, changes):
    """``changes`` gives, by file, a text and its replacement."""
    files = {checkout / "src/nodehone" / name: change for name, change in changes.items()}
    originals = {file: file.read_text(encoding="utf-8") for file in files}
    try:
        for file, (old, new) in files.items():
            assert old in originals[file]
            file.write_text(originals[file].replace(old, new), encoding="utf-8")
        yield
    finally:
        for file, text in originals.items():
            file.write_text(text, encoding="utf-8")


def test_comments_docstrings_and_formatting_rerun_nothing(finished, checkout):
    changes = {
        "core/errors.py": (
            "    choices = sorted(known)",
            "    # why\n    choices = sorted(\nknown,)",
        ),
        "refinement/pts.py": ("An isolated node", "A lonely node"),
        "report/leaderboard.py": ('"""An experiment', '# why\n"""One experiment'),
        "store/sql/40_standings.sql": ("-- Methods are", "\n-- Rivals are"),
    }
    with edited(checkout, changes):
        done = snakemake(finished, config("none", "pts"), root=checkout)
    assert "Nothing to be done" in done.stdout + done.stderr


def test_a_run_says_why_jobs_run_again(folder, checkout):
    study = config("none", "pts")
    study["experiments"][0]["trials"] = 21
    with edited(checkout, {"refinement/none.py": ("probs.copy()", "probs + 0")}):
        said = snakemake(folder, study, "--dry-run", root=checkout).stderr
    assert "Jobs run again because refinement/none.py changed: 2 evaluate." in said
    assert "Jobs run again because the config changed (trials): 2 evaluate." in said
    with edited(
        checkout, {"models/recipes/plain.py": ("def _pts_settings", "pass\ndef _pts_settings")}
    ):
        said = snakemake(folder, config("none", "pts"), "--dry-run", root=checkout).stderr
    assert "because models/recipes/plain.py changed: 2 train." in said
    assert "because they read what another job makes anew: 2 predict, 4 evaluate." in said


def test_each_rule_names_what_its_jobs_read(tmp_path):
    experiment = tiny_experiment(
        task="ood",
        datasets=["cora"],
        backbones=[{"name": "gcn", "recipe": "gnnsafe_pp", "search": {"space": {"hidden": [8]}}}],
        methods=["pts+mahalanobis"],
        analyses=["transfer"],
    )
    rules = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("rules/*.smk"))
    named = {
        rule: set(re.findall(r'(\w+)=JOBS\.input\("\1"\)', body))
        for rule, body in re.findall(r"^rule (\w+):\n((?: .*\n)+)", rules, flags=re.MULTILINE)
    }
    read = {rule: set() for rule in named}
    for job in planned(tmp_path, experiment).jobs.values():
        read[job.stage] |= {name.partition(":")[0] for name in job.inputs}
    assert read == named


def test_snakemakes_report_has_the_leaderboards_and_figures(finished, checkout):
    snakemake(finished, config("none", "pts"), "--report", "snakemake.zip", root=checkout)
    names = {Path(name).name for name in zipfile.ZipFile(finished / "snakemake.zip").namelist()}
    assert {"tiny.md", "tiny.csv", "tiny.tex", "accuracy_by_severity.png"} <= names


def test_without_the_fork_server_snakemake_can_benchmark_a_job(folder, checkout, tmp_path_factory):
    mine = tmp_path_factory.mktemp("mine")
    (mine / "src").symlink_to(checkout / "src")
    (mine / "Snakefile").write_text(
        f"include: {str(checkout / 'Snakefile')!r}\n"
        "use rule evaluate as timed with:\n    benchmark: 'timings/{job}.tsv'\n"
        "ruleorder: timed > evaluate\n"
        "rule mine:\n    default_target: True\n    input: rules.all.input\n"
    )
    study = config("none", "pts", "appnp") | {"fork_server": False}
    snakemake(folder, study, "--cores", "2", "--until", "timed", root=mine)
    timings = [pd.read_csv(path, sep="\t") for path in folder.glob("timings/*/*/*appnp*")]
    assert len(timings) == 2
    assert min(timing.max_rss[0] for timing in timings) > 50  # MB; the launcher alone takes 10
