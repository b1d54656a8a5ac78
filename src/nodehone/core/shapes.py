"""The shapes of a method's learned arrays, so that a stored chain can be checked against them."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.options import Function, checked_options, declared_options
from nodehone.core.types import Floats, Options


@dataclass(frozen=True)
class Shape:
    """Each axis is a length or a name. Axes of one name have one length throughout a method."""

    axes: tuple[int | str, ...]
    least: float = -np.inf

    def fault(self, array: Any, lengths: dict[str, int]) -> str | None:
        """What is wrong with ``array``. ``lengths`` holds the named axes, and learns new ones."""
        if not isinstance(array, np.ndarray) or array.ndim != len(self.axes):
            return f"is no array with {len(self.axes)} axes"
        wanted = [
            lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            for axis, length in zip(self.axes, array.shape, strict=True)
        ]
        if wanted != list(array.shape):
            return f"has shape {list(array.shape)} in place of {wanted}"
        if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array >= self.least)).all():
            return "holds an impossible value"
        return None


PerClass = Annotated[Floats, Shape(("classes",))]
Vector = Annotated[Floats, Shape(("length",))]


def check_stored(params: Options, function: Function, lengths: dict[str, int], where: str) -> None:
    """Refuse ``params`` unless they are the keywords that ``function`` declares."""
    for name, parameter in declared_options(function).items():
        notes = getattr(parameter.annotation, "__metadata__", ())
        shape = next((note for note in notes if isinstance(note, Shape)), None)
        if name not in params:
            if parameter.default is parameter.empty:
                raise InputError(f"{where}.{name} is missing")
        elif shape and (fault := shape.fault(params[name], lengths)):
            raise InputError(f"{where}.{name} {fault}")
        elif not isinstance(params[name], np.ndarray):
            checked_options({name: params[name]}, function, where=where)
