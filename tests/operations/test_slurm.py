import pytest

from operating import RUN, environment, extra, metrics, output_of, write_config
from private_slurm import private_slurm


@pytest.fixture
def slurm(tmp_path_factory):
    extra("executors")
    with private_slurm(tmp_path_factory.mktemp("slurm")) as started:
        yield started


def test_a_study_through_slurm_stores_the_metrics_of_a_local_run(slurm, undisturbed, tmp_path):
    write_config(tmp_path)
    impatient = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
    command = [*RUN, "--profile", "slurm", "--cores", "2", "--retries", "0", *impatient]
    command.append("--slurm-keep-successful-logs")
    output_of(slurm.inside(tmp_path, *command), tmp_path, env=environment(extra("executors")))

    assert metrics(tmp_path / "results") == metrics(undisturbed)
    assert (tmp_path / "results" / "report.html").exists()
    # Preparation, training, each of two methods, the database and the rendering: 6 for 17 jobs.
    states = slurm.ask("squeue", "--noheader", "--states=all", "--format=%T").split()
    assert states == ["COMPLETED"] * 6
    logs = "".join(path.read_text() for path in tmp_path.glob(".snakemake/slurm_logs/**/*.log"))
    assert logs.count("Building DAG") == 2 * 6  # a submission and its one job step
