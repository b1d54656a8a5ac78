"""A digest of the code behind a job, because Snakemake does not see edits to imported modules."""

import ast
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from nodehone.core.files import digest

PACKAGE = Path(__file__).parents[1]
_SLOW_LIBRARIES = {
    *("torch", "torch_geometric", "numba", "scipy", "sklearn"),
    *("optuna", "rustuna", "pyarrow", "matplotlib"),
}
_SQL_TOKEN = re.compile(r"--.*|('[^']*'|\"[^\"]*\"|\w+|\S)")

Code = str | Path | Callable[..., Any]


@dataclass(frozen=True)
class CodeIdentity:
    """``files`` gives each file's own digest, so that a rerun can be traced to its edit."""

    digest: str
    libraries: list[str]
    files: dict[str, str] = field(compare=False)


@cache
def source_of(*code: Code) -> CodeIdentity:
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
        for module in _read(file)[1]:
            pending.append(_module_file(module))
            if module.partition(".")[0] in _SLOW_LIBRARIES:
                libraries.add(module)
    files = {_name_of(file): _read(file)[0] for file in sorted(seen)}
    # Contents alone count, so that moving the checkout or installing a wheel reruns nothing.
    return CodeIdentity(digest(sorted(_read(file)[0] for file in seen)), sorted(libraries), files)


def _file_of(code: Code) -> Path | None:
    if isinstance(code, Path):
        return code
    if isinstance(code, str):
        return _module_file(code)
    while isinstance(code, partial):
        code = code.func
    file = getattr(sys.modules[code.__module__], "__file__", None)
    return Path(file) if file else None


def _name_of(file: Path) -> str:
    return file.relative_to(PACKAGE).as_posix() if file.is_relative_to(PACKAGE) else file.name


@cache
def _module_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "nodehone" or not parts:
        return None
    stem = PACKAGE.joinpath(*parts)
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


@cache
def _read(file: Path) -> tuple[str, list[str]]:
    """The file's digest and its imports.

    A plug-in counts byte for byte, so that a changed comment can stand for an edit to a module
    of the user's own, which is not followed.
    """
    content, imports = file.read_bytes(), []
    if file.suffix == ".py":
        tree = ast.parse(content)
        imports = list(_walk_imports(tree.body))
        if file.is_relative_to(PACKAGE):
            content = ascii(_meaning(tree)).encode()
    elif file.suffix == ".sql":
        content = " ".join(filter(None, _SQL_TOKEN.findall(content.decode()))).encode()
    return hashlib.sha256(content).hexdigest()[:16], imports


def _meaning(node: Any) -> Any:
    """A syntax tree without docstrings. Unlike ``ast.dump``, it leaves out the empty fields that
    each Python adds, and so is the same under all of them.
    """
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_idle(item)]
    if isinstance(node, ast.Constant):
        return (node.value,)
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _meaning(value)) for name, value in ast.iter_fields(node) if name != "ctx")
    return type(node).__name__, [(name, value) for name, value in fields if value]


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _walk_imports(statements: list[Any]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _walk_imports(getattr(node, block, []))
