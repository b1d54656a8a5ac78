"""Import paths of earlier releases, whose modules have since moved or renamed something."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# An earlier module or package, and those in which its names now are. The longest match counts.
_MOVED = {
    "tuning": ("pipeline",),
    "tuning.fitting": ("pipeline.steps", "core.objective"),
    "store.statistics": ("stats.replicates",),
    "study.compare": ("comparison",),
    "study.compare.evidence": ("stats.nodes",),
    "study.schema": ("evaluation.schema", "study.config"),
    "study.sources": ("study.identity",),
    **{f"study.{name}": (f"evaluation.{name}",) for name in ("analyses", "bench", "task", "tasks")},
    **{
        f"study.{name}": (f"execution.{name}",)
        for name in ("fork_server", "launch", "preflight", "rendering", "runner", "workflow")
    },
}
_RENAMED = {"Entrant": "ChainSetup", "Sources": "Given", "doubts": "label_warnings"}


class ReleasedPaths:
    """An import hook, which makes a stand-in for each earlier module."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        homes = _homes_of(name)
        spec = find_spec(homes[0]) if homes else None
        if spec is None:
            return None
        is_package = spec.submodule_search_locations is not None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        homes = list(map(import_module, _homes_of(module.__name__)))

        def look_up(name: str) -> Any:
            for home in homes:
                value = getattr(home, _RENAMED.get(name, name), home)
                if not isinstance(value, ModuleType):  # a submodule gets a stand-in of its own
                    return value
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        module.__getattr__ = look_up  # type: ignore[method-assign]


def _homes_of(name: str) -> list[str]:
    package, _, path = name.partition(".")
    earlier = [old for old in _MOVED if package == "nodehone" and f"{path}.".startswith(f"{old}.")]
    if not earlier:
        return []
    old = max(earlier, key=len)
    return [f"nodehone.{new}{path.removeprefix(old)}" for new in _MOVED[old]]
