"""Measuring a piece of work for its :class:`~nodehone.store.records.Record`."""

import platform
import sys
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from types import ModuleType
from typing import Any

import nodehone
from nodehone.store.records import Record

_REPORTED_LIBRARIES = ("numpy", "scipy", "numba", "torch", "torch_geometric", "optuna", "rustuna")


@dataclass(frozen=True)
class Stopwatch:
    """It starts when it is made."""

    _wall: float = field(default_factory=time.perf_counter)
    _cpu: float = field(default_factory=time.process_time)

    def record(self, job: str, source_digest: str, **outcome: Any) -> Record:
        loaded = [sys.modules[name] for name in _REPORTED_LIBRARIES if name in sys.modules]
        versions = {module.__name__: _version_of(module) for module in loaded}
        torch = sys.modules.get("torch")
        return Record(
            job=job,
            seconds=time.perf_counter() - self._wall,
            cpu_seconds=time.process_time() - self._cpu,
            peak_memory_mb=_peak_memory_mb(),
            versions={
                "nodehone": nodehone.__version__,
                "python": platform.python_version(),
                **versions,
            },
            device="cuda" if torch and torch.cuda.is_initialized() else "cpu",
            source_digest=source_digest,
            finished_at=datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"),
            **outcome,
        )


def _version_of(library: ModuleType) -> str:
    return str(getattr(library, "__version__", None) or metadata.version(library.__name__))


def _peak_memory_mb() -> float | None:
    try:
        import resource
    except ImportError:  # Windows
        return None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
