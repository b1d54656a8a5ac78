"""What jobs ask of a cluster, and the generic profile with a shell script as the scheduler."""

import re
import shutil

import pytest

from nodehone.data.source import Size
from nodehone.execution.runner import run_job
from nodehone.study.resources import resources_for

from operating import (
    EXPERIMENT,
    RUN,
    environment,
    extra,
    invoke,
    metrics,
    output_of,
    write_config,
)
from support import planned, query, tiny_experiment

pytestmark = pytest.mark.slow

# Refuses the first submission, as a scheduler might, and runs the others on the spot.
SUBMIT = """
echo "$1 $2 $3 $4 $5" >> submissions
test "$(wc -l < submissions)" -gt 1 || exit 1
sh "$6" >> nodes.log 2>&1
echo $$
"""


def test_the_generic_profile_groups_jobs_and_asks_for_more_on_a_retry(results, undisturbed):
    folder = results.parent
    write_config(folder)
    for shard in results.glob("shards/*/*-none-*"):
        shard.unlink()
    shutil.rmtree(results / "experiments")
    (folder / "submit.sh").write_text(SUBMIT)
    submit = "sh submit.sh {name} {threads} {resources.mem_mb} {resources.runtime} {resources.gpu}"
    flags = ["--cluster-generic-submit-cmd", submit, "--seconds-between-status-checks=1"]
    flags += ["--until", "database"]
    command = [*RUN, "--profile", "generic", *flags]
    assert "Ran 4 of 4 jobs" in output_of(command, folder, env=environment(extra("executors")))

    first, retry, database = (line.split() for line in (folder / "submissions").open())
    assert first[1:] == ["2", "2000", "30", "0"]  # both splits, side by side
    assert retry[1:] == ["2", "4000", "60", "0"]
    assert database == ["database", "1", "4096", "60", "0"]
    assert metrics(results) == metrics(undisturbed)
    assert query(results, "SELECT DISTINCT status FROM runs") == [("done",)]


def test_downloads_stay_on_the_submitting_host_and_networks_ask_for_a_gpu(tmp_path):
    write_config(tmp_path, tiny_experiment(datasets=["cora"], methods=["appnp"]), device="cuda")
    flags = ["--profile", "generic", "--cluster-generic-submit-cmd", "false", "--dry-run"]
    plan = output_of([*RUN, *flags], tmp_path, env=environment(extra("executors")))
    gpus = dict(re.findall(r"rule (\w+):(?:\n .*)*?\n +resources: .*gpu=(\d)", plan))
    assert {rule for rule, count in gpus.items() if count == "1"} == {
        "train",
        "predict",
        "evaluate",
    }
    assert "rule download" in plan


def test_rationed_gpus_are_asked_for_job_by_job(tmp_path):
    write_config(tmp_path, device="cuda")
    plan = planned(tmp_path / "results", EXPERIMENT, device="cuda")
    for job in plan.of_stage("ingest", "split"):
        run_job(job, plan.locations)
    submit = "echo {threads} {resources.gpu} >> asked; false"
    flags = ["--cluster-generic-submit-cmd", submit, "--retries=0", "--resources=gpu=2"]
    flags += ["--", *(f"results/{job.output}" for job in plan.of_stage("train"))]
    command = [*RUN, "--profile", "generic", *flags]
    output = output_of(command, tmp_path, env=environment(extra("executors")), status=1)
    assert (tmp_path / "asked").read_text() == "1 1\n" * 2
    assert "failed: train" in output  # though it never started, and so has no record


def test_cuda_without_a_gpu_is_refused_before_any_job(tmp_path):
    write_config(tmp_path, EXPERIMENT, device="cuda")
    hidden = environment() | {"CUDA_VISIBLE_DEVICES": ""}
    output = output_of(RUN, tmp_path, env=hidden, status=1)
    assert "finds no GPU here; set `device: cpu`" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results" / "runs").exists()


@pytest.mark.parametrize("stage", ["ingest", "train", "predict", "evaluate"])
def test_memory_and_time_follow_the_graph(stage):
    small = resources_for(stage, Size(2_708, 5_278, 1_433, 7))
    large = resources_for(stage, Size(2_449_029, 61_859_140, 100, 47))
    assert large.mem_mb > 5 * small.mem_mb
    assert large.minutes > 2 * small.minutes
    assert (small.short, large.short) == (True, False)


def test_a_profile_without_its_plugin_names_the_extra(tmp_path, monkeypatch):
    write_config(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nodehone.cli.commands.run.find_spec", lambda name: None)
    assert "`cluster` extra" in str(invoke("run", "--profile", "slurm").exception)
