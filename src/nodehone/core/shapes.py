"""What a method's learned parameters must look like, so that a stored chain can be checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.options import checked_value
from nodehone.core.types import Floats, Options


@dataclass(frozen=True)
class Shape:
    """Each axis is a length or a name. Axes of one name have one length throughout a method."""

    axes: tuple[int | str, ...]
    least: float = -np.inf

    def check(self, array: Any, lengths: dict[str, int], where: str) -> None:
        """``lengths`` holds those of the named axes, and learns new ones."""
        if not isinstance(array, np.ndarray) or array.ndim != len(self.axes):
            raise InputError(f"{where} is no array with {len(self.axes)} axes")
        wanted = [
            lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            for axis, length in zip(self.axes, array.shape, strict=True)
        ]
        if wanted != list(array.shape):
            raise InputError(f"{where} has shape {list(array.shape)} in place of {wanted}")
        if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array >= self.least)).all():
            raise InputError(f"{where} holds an impossible value")


@dataclass(frozen=True)
class Checked:
    """For a parameter that has a check of its own, which is called as :meth:`Shape.check` is."""

    check: Callable[[Any, dict[str, int], str], None]


PerClass = Annotated[Floats, Shape(("classes",))]
Vector = Annotated[Floats, Shape(("length",))]


def check_stored(
    params: Options, annotations: Mapping[str, Any], lengths: dict[str, int], where: str
) -> None:
    """Refuse ``params`` unless each name of ``annotations`` is there, and is as annotated."""
    for name, annotation in annotations.items():
        if name not in params:
            raise InputError(f"{where}.{name} is missing")
        notes = getattr(annotation, "__metadata__", ())
        if rule := next((note for note in notes if isinstance(note, Shape | Checked)), None):
            rule.check(params[name], lengths, f"{where}.{name}")
        elif not isinstance(params[name], np.ndarray):
            checked_value(params[name], annotation, f"{where}.{name}")
