"""A digest of the code behind a job, because Snakemake does not see edits to imported modules."""

import ast
import hashlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
_SLOW_LIBRARIES = {
    *("torch", "torch_geometric", "numba", "scipy", "sklearn"),
    *("optuna", "rustuna", "pyarrow", "matplotlib"),
}

Code = str | Path | Callable[..., Any]


@dataclass(frozen=True)
class Source:
    digest: str
    libraries: list[str]


@cache
def source_of(*code: Code) -> Source:
    """Digest some files, modules and functions, with every nodehone module that they import.

    Imports inside functions count. Entries found through a registry do not, so a job names the
    ones it uses, and an edit to one method leaves the others' results alone.
    """
    pending = [_file_of(item) for item in code]
    seen: set[Path] = set()
    libraries: set[str] = set()
    while pending:
        file = pending.pop()
        if file is None or file in seen:
            continue
        seen.add(file)
        for module in _imports(file):
            pending.append(_module_file(module))
            if module.partition(".")[0] in _SLOW_LIBRARIES:
                libraries.add(module)
    # Contents alone count, so that moving the checkout or installing a wheel reruns nothing.
    digests = sorted(hashlib.sha256(_content(file)).digest() for file in seen)
    return Source(hashlib.sha256(b"".join(digests)).hexdigest()[:16], sorted(libraries))


def _file_of(code: Code) -> Path | None:
    if isinstance(code, Path):
        return code
    if isinstance(code, str):
        return _module_file(code)
    while isinstance(code, partial):
        code = code.func
    file = getattr(sys.modules[code.__module__], "__file__", None)
    return Path(file) if file else None


@cache
def _module_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "nodehone" or not parts:
        return None
    stem = PACKAGE.joinpath(*parts)
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


@cache
def _content(file: Path) -> bytes:
    return file.read_bytes()


@cache
def _imports(file: Path) -> list[str]:
    return list(_walk_imports(ast.parse(_content(file)).body)) if file.suffix == ".py" else []


def _walk_imports(statements: list[Any]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _walk_imports(getattr(node, block, []))
