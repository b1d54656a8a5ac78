"""Measuring a piece of work for its :class:`~nodehone.store.records.Record`."""

import linecache
import platform
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import nodehone
from nodehone.store.records import Record

# Those that read the data or compute results.
_LIBRARIES = (
    *("numpy", "scipy", "sklearn", "numba", "llvmlite", "torch", "torch_geometric"),
    *("optuna", "rustuna", "pandas", "pyarrow", "duckdb", "networkx", "ogb", "openpyxl"),
)
_IMPORT = re.compile(r"\s*(?:from|import) (\w+)")


@dataclass(frozen=True)
class Stopwatch:
    """It starts when it is made."""

    _wall: float = field(default_factory=time.perf_counter)
    _cpu: float = field(default_factory=time.process_time)

    def record(self, job: str, source_digest: str, **outcome: Any) -> Record:
        torch = sys.modules.get("torch")
        return Record(
            job=job,
            seconds=time.perf_counter() - self._wall,
            cpu_seconds=time.process_time() - self._cpu,
            peak_memory_mb=_peak_memory_mb(),
            versions={
                "nodehone": nodehone.__version__,
                "python": platform.python_version(),
                **_library_versions(),
            },
            device="cuda" if torch and torch.cuda.is_initialized() else "cpu",
            source_digest=source_digest,
            finished_at=datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"),
            **outcome,
        )


def _library_versions() -> dict[str, str]:
    """Of those that are loaded, among ours and those that a plug-in's file imports."""
    loaded = sys.modules.copy()
    files = [str(m.__file__) for name, m in loaded.items() if name.startswith("nodehone_plugin_")]
    imports = (_IMPORT.match(line) for file in files for line in linecache.getlines(file))
    versions = {}
    for name in (*_LIBRARIES, *(found[1] for found in imports if found)):
        if loaded.get(name) and name not in sys.stdlib_module_names:
            with suppress(metadata.PackageNotFoundError):  # a module of the user's own
                package = "scikit-learn" if name == "sklearn" else name
                version = getattr(loaded[name], "__version__", None) or metadata.version(package)
                versions[package] = str(version)
    return versions


def _peak_memory_mb() -> float | None:
    try:
        import resource
    except ImportError:  # Windows
        return None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
