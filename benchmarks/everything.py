"""Every public function and method at two sizes, a factor of ten apart, with the worst first.

    python benchmarks/everything.py [--classes 2 10 200] [--only PATTERN] [--release FOLDER]

The number of labels stays the same. Times are CPU seconds on one thread, once the kernels are
compiled, and memory is what a call adds at its peak. Each call has a process of its own, which is
ended at --limit. It needs Linux. The exit status is 1 if anything grows too fast, or fails.
"""

import argparse
import ctypes
import gc
import json
import multiprocessing
import re
import resource
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from processes import SOURCE, add_release_option, environment

if TYPE_CHECKING:
    from calls import Call, Case

MOST_TIME, MOST_MEMORY = 15, 12  # for ten times the nodes
# Below these, a ratio would show the clock's noise, or a step from one cache to the next.
LEAST_SECONDS, LEAST_MEBIBYTES = 0.01, 2
_ENOUGH_SECONDS, _MOST_REPEATS = 0.5, 4


def sizes(classes: int, nodes: int) -> tuple[int, int]:
    """With many classes the graphs are smaller, so that one run stays within an hour."""
    large = nodes if classes <= 20 else nodes // 5
    return large // 10, large


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(used.ru_utime + used.ru_stime for used in usages)


def _mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _timed(work: Callable[[], Any], limit: float) -> tuple[float, float]:
    """The least of a few runs. One in which a kernel was compiled does not count."""
    from numba.core.event import install_recorder

    times: list[float] = []
    memories: list[float] = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_REPEATS:
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
        before, started = _mebibytes("VmRSS"), _cpu_seconds()
        signal.setitimer(signal.ITIMER_PROF, limit)
        with install_recorder("numba:compile") as compiled:
            result = work()
        if not compiled.buffer:
            times.append(_cpu_seconds() - started)
            memories.append(_mebibytes("VmHWM") - before)
    is_command = isinstance(result, subprocess.CompletedProcess)
    return min(times), float("nan") if is_command else min(memories)


_current: tuple["Call", "Case"]  # a forked process finds it here, so nothing is pickled


def _measured(limit: float) -> dict[str, Any]:
    call, case = _current
    seconds, mebibytes = _timed(call.prepare(case), limit)
    peer = _timed(partial(call.peer, case), limit)[0] if call.peer else None
    return {"seconds": seconds, "mebibytes": mebibytes, "peer": peer}


def measure(arguments: argparse.Namespace) -> None:
    """Print a line of JSON for each call and size, of the version that is on the path."""
    from calls import Case, calls

    global _current
    warnings.simplefilter("ignore")
    wanted = [call for call in calls() if re.search(arguments.only, call.name)]
    for classes in arguments.classes:
        for size, nodes in zip(("small", "large"), sizes(classes, arguments.nodes), strict=True):
            with tempfile.TemporaryDirectory() as folder:
                case = Case(nodes, classes, Path(folder))
                case.load_libraries()
                gc.freeze()
                for call in wanted:
                    _current = call, case
                    row = {"call": call.name, "classes": classes, "size": size, "error": None}
                    try:
                        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                            row |= pool.submit(_measured, arguments.limit).result()
                    except BrokenProcessPool:
                        row["error"] = f"over {arguments.limit:g} s, or out of memory"
                    except Exception as error:
                        row["error"] = repr(error)[:200]
                    print(json.dumps(row | {"quadratic": call.is_quadratic}), flush=True)


def measurements(source: Path) -> pd.DataFrame:
    command, rows = [sys.executable, __file__, *sys.argv[1:], "--measure"], []
    with subprocess.Popen(command, env=environment(source, 1), stdout=subprocess.PIPE) as child:
        for line in child.stdout or ():
            rows.append(json.loads(line))
            print(*list(rows[-1].values())[:5], file=sys.stderr, flush=True)
    if child.returncode or not rows:
        sys.exit("Nothing was measured.")
    names = ["call", "classes", "size", "seconds", "mebibytes", "peer", "error", "quadratic"]
    frame = pd.DataFrame(rows, columns=names).astype({"peer": float})
    return frame.set_index(["size", "call", "classes"])


def report(ours: pd.DataFrame, release: pd.DataFrame | None) -> bool:
    """Whether all is within the limits."""
    small, large = ours.loc["small"], ours.loc["large"]
    table = pd.DataFrame(
        {
            "small, s": small.seconds,
            "large, s": large.seconds,
            "MiB": large.mebibytes,
            "time ×": large.seconds / small.seconds.clip(lower=LEAST_SECONDS),
            "memory ×": large.mebibytes / small.mebibytes.clip(lower=LEAST_MEBIBYTES),
            "ours / peer": large.seconds / large.peer,
        }
    )
    if release is not None:
        table["release / ours"] = release.loc["large"].seconds / large.seconds
    excess = (table[["time ×", "memory ×"]] / [MOST_TIME, MOST_MEMORY]).max(axis=1)
    errors = large.error.fillna(small.error).dropna()
    is_linear = ~large.quadratic
    too_steep = excess[is_linear] > 1
    parts = {
        "Failed": errors.to_frame(),
        "The worst growth": table.loc[excess[is_linear].nlargest(10).index],
        "The worst against a peer": table.dropna(subset="ours / peer").nlargest(10, "ours / peer"),
        "Quadratic by definition, and refused past a stated size": table[~is_linear],
        "All, the slowest first": table.sort_values("large, s", ascending=False),
    }
    for title, rows in parts.items():
        if len(rows):
            text = rows.reset_index().to_string(index=False, na_rep="", float_format="%.3g")
            print(f"{title}\n{text}\n")
    print(f"{too_steep.sum()} of {len(too_steep)} grow over {MOST_TIME}× or {MOST_MEMORY}×.")
    return not too_steep.any() and not is_linear[errors.index].any()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, nargs="+", default=[2, 10, 200])
    parser.add_argument("--nodes", type=int, default=100_000, help="of the larger graph")
    parser.add_argument("--only", default="", help="a regular expression for the calls' names")
    parser.add_argument("--limit", type=float, default=120, help="CPU seconds for one call")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    add_release_option(parser)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments)
    else:
        ours = measurements(SOURCE)
        sys.exit(not report(ours, arguments.release and measurements(arguments.release)))


if __name__ == "__main__":
    main()
