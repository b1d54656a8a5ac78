import os
import random
import signal
import subprocess
import sys
import time

import pytest

from nodehone.store.housekeeping import is_running

from operating import environment, files_of, metrics, output_of, write_config
from support import ROOT, query

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
KILLS = 10


def wait_until(condition, run):
    deadline = time.monotonic() + 600
    while not condition():
        assert run.poll() is None, "the run ended before it could be killed"
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_run_killed_at_ten_points_ends_as_an_undisturbed_one(undisturbed, tmp_path):
    write_config(tmp_path)
    results, rng = tmp_path / "results", random.Random(8)
    # A job's log appears as it starts, so the points follow progress, not this machine's speed.
    jobs = len(list(undisturbed.glob("runs/*"))) + 2  # and the manifest and the database
    points = [*sorted(rng.sample(range(1, jobs), KILLS - 1)), jobs]
    for number, point in enumerate(points):
        with subprocess.Popen(
            COMMAND,
            cwd=tmp_path,
            env=environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as run:
            try:
                wait_until(lambda: is_running(results), run)
                wait_until(lambda: len(list(results.glob("logs/**/*.log"))) >= point, run)  # noqa: B023
                time.sleep(rng.uniform(0, 0.1))
            finally:
                # In turn the whole tree, as a scheduler would, and Snakemake alone.
                (os.killpg if number % 2 else os.kill)(run.pid, signal.SIGKILL)
            run.communicate(timeout=300)  # the pipe closes once no child lives on
            assert run.returncode == -signal.SIGKILL

    output_of(COMMAND, tmp_path)

    assert metrics(results) == metrics(undisturbed)
    assert files_of(results, "shards", "checkpoints") == files_of(
        undisturbed, "shards", "checkpoints"
    )
    assert query(results, "SELECT DISTINCT status FROM runs") == [("done",)]
    assert (results / "leaderboards" / "tiny.md").exists()
    assert not list(results.rglob(".partial-*"))
