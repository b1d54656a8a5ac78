import re
from dataclasses import replace

import pytest
import yaml
from typer.testing import CliRunner

from nodehone.cli.main import build_app
from nodehone.core.errors import InputError
from nodehone.store.records import Record
from nodehone.study.config import load_study
from nodehone.study.forecast import Download, forecast_of

from support import query, run_study, tiny_experiment

LADDER = tiny_experiment(
    datasets=["csbm"],
    corruption={"severities": [0, 1], "draws": 2},
    methods=["none", "appnp", {"name": "appnp", "label": "fixed", "restart": 0.1, "steps": 2}],
    trials=5,
)


def forecast(results, *experiments, **settings):
    config = {"results_dir": str(results), "experiments": list(experiments), **settings}
    return forecast_of(load_study(config))


def plan_command(*arguments):
    arguments = ["plan", *map(str, arguments)]
    return CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout


def test_the_forecast_is_what_then_runs(tmp_path):
    before = forecast(tmp_path, LADDER)
    assert not list(tmp_path.iterdir())
    plan = run_study(tmp_path, LADDER)
    assert before.total.to_run == len(plan.jobs)
    assert [(before.total.trials,)] == query(tmp_path, "SELECT count(*) FROM trials") == [(15,)]
    for stage in ("ingest", "predict"):
        (job,) = plan.of_stage(stage)
        megabytes = (tmp_path / job.output).stat().st_size / 1e6
        assert 0.5 < before.by_stage[stage].megabytes / megabytes < 2

    # A second seed: only its own jobs are left, at the pace at which the first one trained.
    (training,) = plan.of_stage("train")
    replace(Record.read(tmp_path, training.key), cpu_seconds=1234).write(tmp_path)
    after = forecast(tmp_path, LADDER | {"seeds": 2})
    assert (after.by_stage["train"].jobs, after.by_stage["train"].to_run) == (2, 1)
    assert after.by_stage["train"].cpu_seconds == pytest.approx(1234)
    assert (after.by_stage["ingest"].to_run, after.by_stage["database"].to_run) == (0, 1)
    assert after.total.trials == 15


def test_a_shared_job_counts_once(tmp_path):
    second = LADDER | {"name": "second", "methods": ["appnp", "pts"]}
    work = forecast(tmp_path, LADDER, second).by_experiment["second"]
    assert (work.jobs, work.trials) == (1, 15)


def test_downloads_are_listed_once_and_until_they_are_there(tmp_path):
    experiment = tiny_experiment(datasets=["ogbn_arxiv", "arxiv_year", "wikics"])
    (tmp_path / "downloads" / "wiki-cs").mkdir(parents=True)
    (tmp_path / "downloads" / "wiki-cs" / "data.json").touch()
    mirror = {"data_mirror": str(tmp_path / "mirror")}
    (tmp_path / "mirror" / "ogb").mkdir(parents=True)
    assert forecast(tmp_path, experiment, **mirror).downloads == [
        Download("ogbn_arxiv", 1, 80, True)
    ]
    (tmp_path / "mirror" / "ogb" / "arxiv.zip").touch()
    assert not forecast(tmp_path, experiment, **mirror).downloads[0].missing_from_mirror


def test_the_command_prints_a_study_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NODEHONE_DATA_MIRROR", raising=False)
    config = {"experiments": [LADDER | {"name": "[red]mine", "datasets": ["ogbn_products"]}]}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    shown = plan_command()
    assert re.search(r"^\[red\]mine +9 +9 +15 +\d+ min +[\d.]+ GB", shown, flags=re.MULTILINE)
    assert "ogbn_products: 1 file, 1.5 GB" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["config.yaml"]
    assert "Nothing to download" in plan_command("--preset", "default")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no config.yaml here"),
        (("--preset", "defalt"), 'did you mean "default"'),
        (("--configfile", "absent.yaml"), "absent.yaml cannot be read"),
        (("--preset", "default", "--configfile", "a.yaml"), "give one of them"),
    ],
)
def test_a_missing_study_is_explained(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        plan_command(*arguments)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"splits": 1}, "with one run, intervals cover the test nodes but not the luck"),
        # Three pairs: t(2 degrees, 0.05 / 6) / √3 = 7.65 / 1.73, and with 5 splits 3.96 / 2.24.
        ({"splits": 3}, "with 3 splits and 3 rivals, a gain may need 4 times .* With 5, twice"),
        ({"splits": 1, "seeds": 2}, "with 2 seeds and 3 rivals"),
        # 2.39 · √(0.1 / 183) = 0.056
        ({"datasets": ["texas", "cora"]}, "tiny on texas: .* 183 nodes, .* about 6 points"),
        ({}, None),
        ({"splits": 1, "methods": ["none"]}, None),
    ],
)
def test_a_design_that_can_show_little_gets_a_warning(tmp_path, changes, warning):
    experiment = LADDER | {"datasets": ["cora"], "splits": 10} | changes
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"experiments": [experiment]}))
    printed = plan_command("--configfile", tmp_path / "study.yaml", "--results", tmp_path)
    warnings = [line for line in printed.splitlines() if line.startswith("Warning")]
    assert len(warnings) == (warning is not None)
    assert all(re.search(warning, line) for line in warnings)
