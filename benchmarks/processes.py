"""Running Python in a process of its own, on this checkout or on another version's source."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from resource import struct_rusage
from typing import NamedTuple

SOURCE = Path(__file__).parents[1] / "src"
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Usage(NamedTuple):
    """Seconds, and the peak memory of the largest process. Only CPU time is fair under load."""

    wall: float
    cpu: float
    gibibytes: float

    def __str__(self) -> str:
        return f"{self.wall:7.1f} s wall {self.cpu:7.1f} s CPU {self.gibibytes:6.2f} GiB"


def peak_gibibytes(used: struct_rusage) -> float:
    return used.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def add_release_option(parser: argparse.ArgumentParser) -> None:
    def source(folder: str) -> Path:
        if not (found := Path(folder).resolve() / "src").joinpath("nodehone").is_dir():
            parser.error(f"{folder} has no src/nodehone")
        return found

    parser.add_argument("--release", type=source, help="a checkout of the version to compare with")


def environment(source: Path, threads: int) -> dict[str, str]:
    """Another version's compiled code is kept aside, since its folder may be read-only."""
    aside = str(Path(tempfile.gettempdir()) / "nodehone-benchmark-cache")
    caches = {} if source == SOURCE else {"NUMBA_CACHE_DIR": aside, "PYTHONPYCACHEPREFIX": aside}
    settings = {"PYTHONPATH": str(source), **dict.fromkeys(_THREADS, str(threads)), **caches}
    return os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}


def run_python(folder: Path, *arguments: str, source: Path = SOURCE, threads: int = 1) -> Usage:
    """In ``folder``, where the output goes to the file ``log``. A failure ends the benchmark."""
    started = time.perf_counter()
    with (folder / "log").open("w") as log:
        command, env = [sys.executable, *arguments], environment(source, threads)
        child = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed ({status}):\n{(folder / 'log').read_text()}")
    return Usage(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak_gibibytes(used))
