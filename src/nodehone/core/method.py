"""What a method declares, and the one registry of all methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.inputs import declared_inputs
from nodehone.core.options import Function
from nodehone.core.registry import Registry
from nodehone.core.roles import ROLES
from nodehone.core.space import Space
from nodehone.core.types import Options

F = TypeVar("F", bound=Function)

UNTOUCHED = "none"
# Methods of these stages return class probabilities, so any later stage can follow them.
PREDICTION_STAGES = ("refine", "calibrate")

Proposals = Iterator[tuple[int, Options]]
Scores = Iterator[tuple[int, float]]


@dataclass(frozen=True)
class Trial:
    """Parameters that were tried, and their score on validation nodes."""

    params: Options
    value: float


@dataclass(frozen=True)
class Fitted:
    """The keywords for a method's function, numbers or arrays, and the trials behind them."""

    params: Options
    trials: tuple[Trial, ...] = ()
    selected: int | None = None

    @property
    def score(self) -> float | None:
        """The validation score of the selected trial."""
        return None if self.selected is None else self.trials[self.selected].value


@dataclass(frozen=True)
class Method:
    """A function of named inputs (see :mod:`nodehone.core.inputs`) and how to set its keywords.

    Attributes:
        space: Keywords that the suite searches on validation nodes.
        neutral: The point of ``space`` that changes nothing. It is trial 0, and so wins ties.
        fit: Learns further keywords from named inputs, and returns them as a dict, or as a
            :class:`Fitted` if it ran trials of its own.
        score_trials: A faster route to the trials' scores. Beside named inputs it takes
            ``proposals``; it draws one when it has room, and yields scores in any order.
        traits: Promises and warnings that tasks and the shared tests read, such as
            ``keeps_argmax`` or ``slow``.
    """

    name: str
    stage: str
    function: Function
    space: Space = field(default_factory=dict)
    neutral: Mapping[str, Any] | None = None
    fit: Callable[..., Options | Fitted] | None = None
    score_trials: Callable[..., Scores] | None = None
    traits: tuple[str, ...] = ()

    @property
    def functions(self) -> tuple[Function, ...]:
        """The functions whose keywords are this method's options."""
        return (self.function, self.fit) if self.fit else (self.function,)

    def inputs(self, *, required_only: bool = False) -> set[str]:
        """The inputs that its functions name."""
        declared = (item for f in self.functions for item in declared_inputs(f).items())
        return {name for name, required in declared if required or not required_only}

    def roles(self, pinned: Iterable[str] = ()) -> list[str]:
        """The label roles that it reads when the options ``pinned`` are not searched."""
        used = self.inputs() | ({"val"} if set(self.space) - set(pinned) else set())
        return [role for role in ROLES if role in used]


METHODS: Registry[Method] = Registry(
    "method", "nodehone.refinement", "nodehone.calibration", "nodehone.conformal", "nodehone.ood"
)


def method(name: str, stage: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Method` of ``stage``."""

    def register(function: F) -> F:
        if "+" in name:
            raise InputError(f'The method name "{name}" holds "+", which joins chains; rename it.')
        METHODS.add(name, Method(name, stage, function, **declaration))
        return function

    return register


def refiner(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a method that returns more accurate probabilities; it is tuned for accuracy."""
    return method(name, "refine", **declaration)


def calibrator(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a method that returns better calibrated probabilities; it is tuned for NLL."""
    return method(name, "calibrate", **declaration)


def method_of(stages: Iterable[str], name: str, where: str = "method") -> Method:
    """The method ``name``, which must belong to one of ``stages``."""
    wanted = set(stages)
    known = {key: entry for key, entry in METHODS.entries().items() if entry.stage in wanted}
    if name not in known:
        raise unknown_choice(where, name, known)
    return known[name]
