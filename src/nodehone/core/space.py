"""The dimensions of a search space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from nodehone.core.types import Options


class Suggester(Protocol):
    """The part of a trial that Optuna and rustuna share."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool) -> float: ...
    def suggest_int(self, name: str, low: int, high: int) -> int: ...
    def suggest_categorical(self, name: str, choices: Any) -> Any: ...


@dataclass(frozen=True)
class Float:
    """Uniform, or log-uniform, between the bounds. ``or_zero`` adds a switch that gives 0."""

    low: float
    high: float
    log: bool = False
    or_zero: bool = False

    def suggest(self, trial: Suggester, name: str) -> float:
        if self.or_zero and not trial.suggest_categorical(f"{name}_on", [False, True]):
            return 0.0
        return trial.suggest_float(name, self.low, self.high, log=self.log)

    def encode(self, name: str, value: float) -> Options:
        """What the sampler must be told for :meth:`suggest` to return ``value``."""
        if not self.or_zero:
            return {name: float(value)}
        return {f"{name}_on": True, name: float(value)} if value else {f"{name}_on": False}


@dataclass(frozen=True)
class Int:
    """A whole number from ``low`` to ``high``, both included."""

    low: int
    high: int

    def suggest(self, trial: Suggester, name: str) -> int:
        return trial.suggest_int(name, self.low, self.high)

    def encode(self, name: str, value: int) -> Options:
        return {name: value}


@dataclass(frozen=True)
class OneOf:
    """One of a few unordered choices."""

    choices: tuple[str | int | float | bool, ...]

    def suggest(self, trial: Suggester, name: str) -> Any:
        return trial.suggest_categorical(name, list(self.choices))

    def encode(self, name: str, value: Any) -> Options:
        return {name: value}


Space = Mapping[str, Float | Int | OneOf]
