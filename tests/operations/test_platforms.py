"""Other people's machines, simulated on this one."""

import json
import sys

import pytest

from nodehone.execution import fork_server, launch

from operating import environment, output_of, write_own_files
from support import planned, tiny_experiment

WITHOUT_UNIX = """
import os, socket, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))
for name in ("fork", "getuid", "geteuid", "sched_getaffinity", "O_DIRECTORY", "killpg"):
    vars(os).pop(name, None)
del socket.AF_UNIX

def open_no_folder(path, *rest, unix_open=os.open, **more):
    if os.path.isdir(path):
        raise PermissionError(13, "Permission denied", path)
    return unix_open(path, *rest, **more)

os.open = open_no_folder
from nodehone.cli.main import build_app
for arguments in sys.argv[1:]:
    build_app()(arguments.split(), standalone_mode=False)
"""

# A plug-in is loaded in the server, so its hooks see every fork, and the end of each job.
SPY = """
import json, os, tempfile
from nodehone.execution import runner

def report(request):
    seen = {"mine": os.environ.get("MINE"), "gone": os.environ.get("GONE"), "threads": threads}
    print(json.dumps(seen | {"tmp": tempfile.gettempdir(), "cwd": os.getcwd()}), flush=True)
    return 0

threads, runner.main = [], report
os.register_at_fork(before=lambda: threads.append(len(os.listdir("/proc/self/task"))))
"""
SERVED = """
import os, subprocess, sys
from nodehone.execution import fork_server, launch

os.environ["GONE"] = "the server's"
fork_server.start()
del os.environ["GONE"]
own = os.environ | {"MINE": "a 'b'\\nç", "TMPDIR": os.path.abspath("job")}
for request in sys.argv[1:]:
    subprocess.run([sys.executable, "-I", "-S", launch.__file__, request], cwd="job", env=own)
"""


def test_compare_and_apply_need_nothing_of_unix(tmp_path):
    edges, predictions, labels = write_own_files(tmp_path)
    commands = [
        f"compare {edges} {predictions} {labels} --methods=temperature,tps --out=compared",
        f"apply {edges} {predictions} --chain=compared --out=applied",
    ]
    output_of([sys.executable, "-c", WITHOUT_UNIX, *commands], tmp_path)
    for folder in ("compared", "applied"):
        assert len((tmp_path / folder / "predictions.csv").read_text().splitlines()) == 1 + 120


@pytest.mark.parametrize(("platform", "forked"), [("linux", True), ("darwin", False)])
def test_macos_downloads_in_a_process_of_its_own(monkeypatch, tmp_path, platform, forked):
    plan = planned(tmp_path, tiny_experiment(datasets=["cora"]))
    monkeypatch.setattr("sys.platform", platform)
    programs = {job.stage: fork_server.program_for(job.stage) for job in plan.jobs.values()}
    assert (launch.__file__ in programs.pop("download")) == forked
    assert all(launch.__file__ in program for program in programs.values())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """What a job of each stage sees, behind a server whose TMPDIR is too long for a socket."""
    if sys.platform != "linux":
        pytest.skip("counts threads in /proc")
    folder = tmp_path_factory.mktemp("served")
    for name in ("job", "t" * 87):
        (folder / name).mkdir()
    (folder / "spy.py").write_text(SPY)
    plan = planned(folder, tiny_experiment(datasets=["cora"], methods=["pts"]))
    locations = vars(plan.locations) | {"plugins": [str(folder / "spy.py")]}
    requests = [
        json.dumps({"job": vars(job), "locations": locations, "threads": 1})
        for job in plan.jobs.values()
    ]
    settings = environment() | {"TMPDIR": str(folder / ("t" * 87))}
    printed = output_of([sys.executable, "-c", SERVED, *requests], folder, env=settings)
    seen = [json.loads(line) for line in printed.splitlines()]
    assert len(seen) == len(requests)
    return folder, seen[-1]


def test_a_forked_job_has_its_own_environment_whatever_the_servers_tmpdir(served):
    folder, seen = served
    assert (seen["mine"], seen["gone"]) == ("a 'b'\nç", None)
    assert seen["tmp"] == seen["cwd"] == str(folder / "job")


def test_the_server_has_one_thread_at_every_fork(served):
    """With more, Python warns from 3.12 on that the child may deadlock."""
    assert set(served[1]["threads"]) == {1}
