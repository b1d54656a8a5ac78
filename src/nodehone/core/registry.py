"""Named things that a config can choose: methods, backbones, data sets and the rest."""

import pkgutil
from importlib import import_module
from typing import Generic, TypeVar

from nodehone.core.errors import InputError, unknown_choice

T = TypeVar("T")


class Registry(Generic[T]):
    """Entries by name. The modules of ``packages`` add theirs when first asked for."""

    def __init__(self, kind: str, *packages: str) -> None:
        self.kind = kind
        self._unread = list(packages)
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        """Register ``entry``; a name can be taken once."""
        if name in self._entries:
            raise InputError(f'The {self.kind} "{name}" is defined twice; rename one of them.')
        self._entries[name] = entry

    def entries(self) -> dict[str, T]:
        """Every entry, in alphabetical order."""
        while self._unread:
            self._read_next_package()
        return dict(sorted(self._entries.items()))

    def get(self, name: str, where: str | None = None) -> T:
        """The entry called ``name``, or an error at ``where`` with the nearest known name."""
        while name not in self._entries and self._unread:
            self._read_next_package()
        if name not in self._entries:
            raise unknown_choice(where or self.kind, name, self._entries)
        return self._entries[name]

    def _read_next_package(self) -> None:
        package = import_module(self._unread.pop(0))
        for module in pkgutil.iter_modules(package.__path__):
            if not module.ispkg:  # sub-packages hold the parts that import torch
                import_module(f"{package.__name__}.{module.name}")
