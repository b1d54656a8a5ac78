import pytest

from nodehone.execution.runner import run_job

from operating import EXPERIMENT, RUN, environment, extra, metrics, output_of, write_config
from private_slurm import private_slurm
from support import planned

pytestmark = pytest.mark.slow

IMPATIENT = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
# A plug-in, so every process on the node runs it.
NOTE_AND_HIDE_GPUS = """
import os
if "SLURM_STEP_ID" in os.environ:
    print(os.environ["SLURM_STEP_GPUS"], file=open("granted", "w"), flush=True)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
"""


@pytest.fixture
def slurm(tmp_path_factory):
    extra("executors")
    with private_slurm(tmp_path_factory.mktemp("slurm")) as started:
        yield started


def test_a_study_through_slurm_stores_the_metrics_of_a_local_run(slurm, undisturbed, tmp_path):
    write_config(tmp_path)
    command = [*RUN, "--profile", "slurm", "--cores", "2", "--retries", "0", *IMPATIENT]
    command.append("--slurm-keep-successful-logs")
    output_of(slurm.inside(tmp_path, *command), tmp_path, env=environment(extra("executors")))

    assert metrics(tmp_path / "results") == metrics(undisturbed)
    assert (tmp_path / "results" / "report.html").exists()
    # Preparation, training, each of two methods, the database and the rendering: 6 for 17 jobs.
    states = slurm.ask("squeue", "--noheader", "--states=all", "--format=%T").split()
    assert states == ["COMPLETED"] * 6
    logs = "".join(path.read_text() for path in tmp_path.glob(".snakemake/slurm_logs/**/*.log"))
    assert logs.count("Building DAG") == 2 * 6  # a submission and its one job step


def test_short_jobs_share_one_gpu_in_its_own_partition(slurm, tmp_path):
    (tmp_path / "gpus.py").write_text(NOTE_AND_HIDE_GPUS)
    (tmp_path / "partitions.yaml").write_text("partitions: {main: {}, gpu: {max_gpu: 1}}")
    write_config(tmp_path, device="cuda", plugins=["gpus.py"])
    plan = planned(tmp_path / "results", EXPERIMENT, device="cuda")
    for job in plan.of_stage("ingest", "split"):
        run_job(job, plan.locations)
    command = [*RUN, "--profile=slurm", "--slurm-partition-config=partitions.yaml", "--retries=0"]
    command += [*IMPATIENT, "--", *(f"results/{job.output}" for job in plan.of_stage("train"))]
    settings = environment(extra("executors"))
    output = output_of(slurm.inside(tmp_path, *command), tmp_path, env=settings, status=1)

    asked = slurm.ask("squeue", "-h", "-t", "all", "-O", "Partition,NumCPUs,tres-per-job")
    assert asked.split() == ["gpu", "2", "gres:gpu:1"]
    assert (tmp_path / "granted").read_text().strip().isdigit()
    assert "failed: train on csbm" in output
    assert "finds no GPU" in output
