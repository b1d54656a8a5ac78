"""Loading users' own methods and backbones, which register themselves on import."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from nodehone.core.errors import InputError
from nodehone.core.threads import PROCESS_STATE


def load_plugins(files: Iterable[str | Path] = ()) -> None:
    """Import ``files`` and every installed ``nodehone.plugins`` entry point, once each."""
    for entry_point in _installed(tuple((folder, _changed_at(folder)) for folder in sys.path)):
        entry_point.load()
    for file in files:
        with PROCESS_STATE:
            _load_file(Path(file).resolve())


@cache
def _installed(_path: object) -> EntryPoints:
    """Looking through the packages takes longer than a search, so it is done when they change."""
    return entry_points(group="nodehone.plugins")


def _changed_at(folder: str) -> int | None:
    try:
        return Path(folder).stat().st_mtime_ns
    except OSError:
        return None


def _load_file(path: Path) -> None:
    name = f"nodehone_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name in sys.modules:
        return
    spec = spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"The plug-in {path} is not a Python file; correct its path.")
    sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[name])
    except Exception as error:
        del sys.modules[name]
        raise InputError(f"The plug-in {path} failed to import: {error!r}. Mend it.") from error
