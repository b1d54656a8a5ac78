"""Imports torch, Numba and the rest once, and forks a process for each local job.

Importing takes longer than most jobs do. The server lives as long as the Snakemake that started
it, and a job as long as both that Snakemake and its own launcher, so a kill leaves nothing behind.
"""

import ast
import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from nodehone.core.registry import Registry
from nodehone.execution import launch, runner
from nodehone.execution.launch import SERVER_VARIABLE, SINGLE_THREADED

# What libraries import behind a job's back; `benchmarks/overhead.py --imports` finds them.
_ZIP_CODEC = "encodings.cp437"
_ARROW = ("pyarrow.compute", "pyarrow.pandas_compat", "pandas")
_PLOTS = (*_ARROW, "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf")
_IMPORTED_ON_FIRST_USE = {
    "train": ("torch._dynamo",),
    "search": ("torch._dynamo", *_ARROW),
    "evaluate": _ARROW,
    "analyse": _ARROW,
    "figures": _PLOTS,
}

_SOCKET_PATH_BYTES = 100  # macOS allows 104, and Linux 108
_FORKABLE = {
    **SINGLE_THREADED,
    # Asking CUDA itself whether there is a GPU would make it unusable after a fork.
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    # Importing pyarrow would start a thread, which may hold a lock at the moment of a fork.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


def program_for(stage: str) -> list[str]:
    """What runs a job's request. On macOS, looking up the proxy can crash a forked process."""
    if stage == "download" and sys.platform == "darwin":
        return [sys.executable, "-P", "-m", runner.__name__]
    return [sys.executable, "-I", "-S", launch.__file__]


def start() -> None:
    """Start a server for the jobs of this process. It stops when its standard input closes."""
    length = len(os.fsencode(f"{tempfile.gettempdir()}/nodehone-12345678/socket"))
    parent = None if length <= _SOCKET_PATH_BYTES else "/tmp"
    address = str(Path(tempfile.mkdtemp(prefix="nodehone-", dir=parent), "socket"))  # private
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | _FORKABLE,
        )
    os.environ[SERVER_VARIABLE] = address
    atexit.register(server.communicate)  # closes that input, and waits


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        _reap(os.WNOHANG)
        launcher, _ = listener.accept()
        with launcher, suppress(ConnectionError, json.JSONDecodeError, SyntaxError):
            _, streams, _, _ = socket.recv_fds(launcher, 1, 2)
            with launcher.makefile("rb") as lines:
                request = json.loads(lines.readline())
                folder, environment = ast.literal_eval(lines.readline().decode())
            with suppress(Exception):  # the job will meet the same error, and log it
                runner.load_plugins_once(tuple(request["locations"]["plugins"]))
                _preload(request["job"]["stage"], tuple(request["job"]["libraries"]))
            if os.fork() == 0:
                listener.close()
                _be_job(launcher, streams, request, folder, environment)
            for stream in streams:
                os.close(stream)
    address = Path(listener.getsockname())
    address.unlink()
    address.parent.rmdir()
    _reap(0)


def _reap(options: int) -> None:
    """Wait for jobs, so that their CPU time counts as the run's. They report by their sockets."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


@cache
def _preload(stage: str, libraries: tuple[str, ...]) -> None:
    runner.runner_of(stage)
    for name in (*libraries, *_IMPORTED_ON_FIRST_USE.get(stage, ()), _ZIP_CODEC):
        with suppress(ImportError):  # `from a import b` lists a.b, module or not
            import_module(name)
    ours = [module for name, module in sys.modules.items() if name.startswith("nodehone.")]
    for value in [value for module in ours for value in vars(module).values()]:
        if isinstance(value, Registry):
            value.entries()
    if "numba" in sys.modules:
        import_module("numba.core.registry").cpu_target.target_context.refresh()
    gc.freeze()  # a collection in a job would copy every page that it walks


def _be_job(
    launcher: socket.socket,
    streams: list[int],
    request: dict[str, Any],
    folder: str,
    environment: dict[str, str],
) -> NoReturn:
    """Take on the launcher's streams, working folder and environment, and run its request."""

    def die_with_launcher() -> None:
        select.select([launcher, sys.stdin], [], [])  # neither has more to say, except by closing
        os._exit(1)

    try:
        for stream, standard in zip(streams, (sys.stdout, sys.stderr), strict=True):
            os.dup2(stream, standard.fileno())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment | _FORKABLE)
        tempfile.tempdir = None  # or it would not look at TMPDIR again
        threading.Thread(target=die_with_launcher, daemon=True).start()
        launcher.send(bytes([runner.main(request)]))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # unloading torch takes a second, and there is nothing to save
