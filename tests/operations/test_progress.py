"""What a run shows: progress, and then its answer."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from nodehone.execution.display import Display
from nodehone.report.reader import ExperimentReader
from nodehone.report.summary import summary_lines
from nodehone.store.database import open_database

from operating import EXPERIMENT, RUN, environment, output_of, write_config
from support import query, run_study, tiny_experiment

pytestmark = pytest.mark.slow

PRESSES_CTRL_C = """
import os, signal, time
from nodehone.core.method import refiner

@refiner("slow")
def slow(probs):
    '''The run has a process group of its own, as it would on a terminal.'''
    os.killpg(0, signal.SIGINT)
    time.sleep(60)
"""
ON_A_TERMINAL = """
import subprocess, time
from nodehone.execution.display import Display

with Display({"a": 1, "b": 3}) as display:
    display.finish("a")
    subprocess.run("echo a job speaks >&2", shell=True)
    time.sleep(1.2)
"""


def test_a_piped_run_is_short_and_ends_with_its_answer(results):
    write_config(results.parent)
    lines = output_of([*RUN, "--until", "database"], results.parent).splitlines()
    assert len(lines) <= 40
    assert any(line.split()[:1] == ["appnp"] for line in lines)
    assert lines[-1] == "Database: results/results.duckdb"
    (log,) = results.parent.glob(".snakemake/log/*")
    assert "Building DAG" in log.read_text()
    assert "Building DAG" not in "".join(lines)
    assert "Building DAG" in output_of(
        [*RUN, "--snakemake-output", "--until=split"], results.parent
    )


def test_ctrl_c_is_no_failure_of_a_job(results):
    (results.parent / "slow.py").write_text(PRESSES_CTRL_C)
    write_config(results.parent, EXPERIMENT | {"methods": ["slow"]}, plugins=["slow.py"])
    settings = {"env": environment(), "cwd": results.parent, "start_new_session": True}
    # A shell's background jobs ignore Ctrl-C, and hand that on.
    settings["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    run = subprocess.run([*RUN, "--cores=1"], capture_output=True, text=True, **settings)
    assert run.returncode
    assert "the same command resumes" in run.stderr
    assert not re.search("Traceback|failed:|unfinished:", run.stderr), run.stderr


def test_the_answer_has_the_databases_figures(undisturbed):
    with open_database(undisturbed) as connection:
        lines = list(summary_lines(ExperimentReader(connection, "tiny")))
    sql = "SELECT method, 100 * avg(mean) FROM leaderboard WHERE metric = 'accuracy' GROUP BY ALL"
    means = dict(query(undisturbed, sql))
    (row,) = (line.split() for line in lines if line.startswith("  appnp"))
    assert row[2:4] == [f"{means['appnp']:.1f}", f"{means['appnp'] - means['none']:+.1f}"]
    assert max(map(len, lines)) <= 80


def test_without_a_terminal_a_long_run_prints_ten_lines_with_the_time_left(monkeypatch, capfd):
    now = 0.0
    monkeypatch.setattr("time.monotonic", lambda: now)
    with Display({str(job): 1.0 for job in range(1000)}) as display:
        for job in range(1000):
            now += 6
            display.finish(str(job))
    first, *progress, last = capfd.readouterr().err.splitlines()
    assert (first, last) == ("Running 1,000 jobs.", "Ran 1,000 of 1,000 jobs in 100 min.")
    assert len(progress) == 9
    assert progress[3] == " 40%  400 of 1,000 jobs in 40 min, about 60 min left"


def test_a_terminal_gets_a_bar_below_what_jobs_say():
    screen, terminal = pty.openpty()
    settings = environment() | {"TERM": "xterm", "COLUMNS": "80"}
    subprocess.run([sys.executable, "-c", ON_A_TERMINAL], stderr=terminal, env=settings, check=True)
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(screen, 4096)
    for descriptor in (screen, terminal):
        os.close(descriptor)
    expected = r"a job speaks\r\n.*━.* 25%  1 of 2 jobs in \d+ s, about .* left.*Ran 1 of 2 jobs"
    assert re.search(expected, shown.decode(), flags=re.DOTALL)


def test_the_answer_names_a_method_that_was_skipped(tmp_path):
    run_study(tmp_path, tiny_experiment(task="calibrate", methods=["pts+mean_logit"], seeds=2))
    with open_database(tmp_path) as connection:
        lines = summary_lines(ExperimentReader(connection, "tiny"))
        assert "mean_logit was skipped in 2 jobs:" in " ".join(lines)
