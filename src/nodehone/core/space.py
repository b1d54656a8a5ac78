"""The dimensions of a search space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from nodehone.core.types import Options

_SHARE_AT_ZERO = 0.2


class Suggester(Protocol):
    """The part of a trial that Optuna and rustuna share."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool) -> float: ...
    def suggest_int(self, name: str, low: int, high: int) -> int: ...
    def suggest_categorical(self, name: str, choices: Any) -> Any: ...


@dataclass(frozen=True)
class Float:
    """Uniform, or log-uniform, between the bounds. ``or_zero`` adds a switch that gives 0.

    ``landmarks`` rise through the values that tend to do well. The sampler ``sweep`` spreads as
    many runs between each two of them.
    """

    low: float
    high: float
    log: bool = False
    or_zero: bool = False
    landmarks: tuple[float, ...] = ()

    def at(self, share: float) -> float:
        """The value that ``share`` of a sweep's runs lie below."""
        if self.or_zero:
            if share < _SHARE_AT_ZERO:
                return 0.0
            share = (share - _SHARE_AT_ZERO) / (1 - _SHARE_AT_ZERO)
        marks = np.array(self.landmarks or (self.low, self.high))
        places = np.linspace(0, 1, len(marks))
        value = np.interp(share, places, np.log(marks) if self.log else marks)
        return float(
            np.clip(float(f"{np.exp(value) if self.log else value:.3g}"), self.low, self.high)
        )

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

    def at(self, share: float) -> int:
        return self.low + int(share * (self.high - self.low + 1))

    def suggest(self, trial: Suggester, name: str) -> int:
        return trial.suggest_int(name, self.low, self.high)

    def encode(self, name: str, value: int) -> Options:
        return {name: value}


@dataclass(frozen=True)
class Depth(Int):
    """A number of repeats, so that a run to one depth passes through all the lesser ones."""

    def ladder(self, rungs: int) -> list[int]:
        """At most ``rungs`` depths, which rise by about equal factors."""
        depths = [self.low]
        for left in range(rungs - 1, 0, -1):
            last = max(depths[-1], 1)
            depths.append(max(depths[-1] + 1, round(last * (self.high / last) ** (1 / left))))
        return [depth for depth in depths if depth <= self.high]


@dataclass(frozen=True)
class OneOf:
    """One of a few unordered choices."""

    choices: tuple[str | int | float | bool, ...]

    def at(self, share: float) -> Any:
        return self.choices[int(share * len(self.choices))]

    def suggest(self, trial: Suggester, name: str) -> Any:
        return trial.suggest_categorical(name, list(self.choices))

    def encode(self, name: str, value: Any) -> Options:
        return {name: value}


Space = Mapping[str, Float | Int | OneOf]
