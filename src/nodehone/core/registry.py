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
        self._unread = dict.fromkeys(packages)
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        """Register ``entry``; a name can be taken once."""
        if name in self._entries:
            raise InputError(f'The {self.kind} "{name}" is defined twice; rename one of them.')
        self._entries[name] = entry

    def entries(self) -> dict[str, T]:
        """Every entry, in alphabetical order."""
        for package in list(self._unread):
            self._read(package)
        return dict(sorted(self._entries.copy().items()))

    def get(self, name: str, where: str | None = None) -> T:
        """The entry called ``name``, or an error at ``where`` with the nearest known name."""
        for package in list(self._unread):
            if name not in self._entries:
                self._read(package)
        if name not in self._entries:
            raise unknown_choice(where or self.kind, name, self._entries)
        return self._entries[name]

    def _read(self, package: str) -> None:
        """It counts as read only at the end, so a second thread waits on the same imports."""
        for module in pkgutil.iter_modules(import_module(package).__path__):
            if not module.ispkg:  # sub-packages hold the parts that import torch
                import_module(f"{package}.{module.name}")
        self._unread.pop(package, None)
