"""A full disk, a broken download and a failed training leave earlier results whole."""

import errno
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from nodehone.core.errors import ArtifactError, DownloadError
from nodehone.execution.runner import run_job
from nodehone.store.database import build_database
from nodehone.store.records import Record

from operating import EXPERIMENT, files_of, invoke, lacking, metrics, output_of
from support import planned, query, run_study, tiny_experiment


@contextmanager
def no_file_beyond(size):
    """Writes past ``size`` bytes fail part of the way through, as on a full disk."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("stage", ["ingest", "train", "evaluate", "manifest"])
def test_a_job_that_cannot_finish_writing_changes_no_file(results, stage):
    plan, before = planned(results, EXPERIMENT), files_of(results, ".")
    with pytest.raises(OSError, match="too large"), no_file_beyond(1_000):
        run_job(plan.of_stage(stage)[0], plan.locations)
    assert files_of(results, ".") == before


@pytest.mark.parametrize("room", [0, 20_000, 300_000])
def test_a_build_that_cannot_finish_writing_keeps_the_database(results, room):
    before = files_of(results, ".")
    with pytest.raises(ArtifactError, match="Earlier results are untouched"), no_file_beyond(room):
        build_database(results)
    assert files_of(results, ".") == before


FILL_AND_RUN = """
mount -t tmpfs -o size=16m none disk && cp -a results disk/ || exit 2
cat /dev/zero > disk/filler
truncate --size=-200K disk/filler
"$0" -m nodehone build --results disk/results && exit 3
cp -a disk/results after
"""


def test_a_disk_that_is_really_full(results):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        lacking("the right to make a mount namespace")
    (results.parent / "disk").mkdir()
    output = output_of([*unshare, "sh", "-c", FILL_AND_RUN, sys.executable], results.parent)
    assert "if the disk is full, make room" in output
    assert "Traceback" not in output
    assert files_of(results.parent / "after", ".") == files_of(results, ".")


def failing(error, context):
    context.output.write_bytes(b"half")
    raise error


def test_jobs_behind_a_failure_give_it_as_their_reason(results):
    plan = planned(results, EXPERIMENT)
    for path in results.glob("*/*/split1-mlp-*"):
        path.unlink()
        Record.path(results, path.stem[-16:]).unlink()
    full = OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(OSError, match="No space"):
        run_job(plan.of_stage("train")[1], plan.locations, partial(failing, full))

    assert build_database(results) == []
    rows = query(results, "SELECT split, stage, status, reason FROM runs WHERE status <> 'done'")
    assert sorted(row[:3] for row in rows) == [
        (1, "evaluate", "missing"),
        (1, "evaluate", "missing"),
        (1, "predict", "missing"),
        (1, "train", "failed"),
    ]
    for _, stage, _, reason in rows:
        cause = "" if stage == "train" else "it waits for train, which failed: "
        assert reason.startswith(f"{cause}the disk is full")
    assert query(results, "SELECT DISTINCT split FROM results") == [(0,)]


class HangsUp(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path.endswith("SHA256SUMS") else 200)
        self.send_header("Content-Length", "0" if self.path.endswith("SHA256SUMS") else "100000")
        self.end_headers()
        self.wfile.write(b"the first few bytes")

    def log_message(self, *arguments):
        pass


def test_a_download_cut_short_costs_no_earlier_result(results, undisturbed, monkeypatch):
    monkeypatch.setattr("nodehone.data.download._RETRIES", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    second = tiny_experiment(name="second", datasets=["cora"])
    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        mirror = f"http://127.0.0.1:{server.server_port}"
        plan = planned(results, second, data_mirror=mirror)
        run_job(*plan.of_stage("manifest"), plan.locations)
        with pytest.raises(DownloadError, match="save the file by hand"):
            run_study(results, second, data_mirror=mirror)
        server.shutdown()

    assert files_of(results, "downloads", "receipts") == {}
    assert "failed: download on cora" in invoke("status", "--results", results).output
    build_database(results)
    assert metrics(results) == metrics(undisturbed)
    ((reason,),) = query(
        results, "SELECT reason FROM runs WHERE dataset = 'cora' AND method = 'none'"
    )
    assert reason.startswith("it waits for download, which failed: Could not get")


def test_a_damaged_shard_is_left_out_of_the_database_and_named(results):
    (shard,) = results.glob("shards/*/split0-*-none-*")
    shard.write_bytes(shard.read_bytes()[:-1])
    (notice,) = build_database(results)
    assert str(shard) in notice
    assert query(results, "SELECT split, method FROM runs WHERE status = 'damaged'") == [
        (0, "none")
    ]
    assert query(results, "SELECT DISTINCT split FROM results WHERE method = 'none'") == [(1,)]
    assert str(shard) in invoke("status", "--results", results).output
