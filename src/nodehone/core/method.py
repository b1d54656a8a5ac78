"""What a method declares, and the one registry of all methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nodehone.core.errors import InputError, suggestion, unknown_choice
from nodehone.core.inputs import declared_inputs
from nodehone.core.options import Function
from nodehone.core.registry import Registry
from nodehone.core.roles import ROLES
from nodehone.core.space import Space
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Options

F = TypeVar("F", bound=Function)

UNTOUCHED = "none"
# A chain has at most one method in each slot. These are the slots, and what a method there is.
SLOTS = {
    "refine": "refiner",
    "calibrate": "calibrator",
    "score": "conformal score",
    "conformal": "conformal procedure",
    "growth": "procedure for growing graphs",
    "ood": "OOD score",
    "propagate": "propagation of OOD scores",
}
# Methods in these slots return a new prediction, so any later slot can follow them.
PREDICTION_SLOTS = ("refine", "calibrate")

Proposals = Iterator[tuple[int, Options]]
TrialScores = Iterator[tuple[int, float]]


@dataclass(frozen=True)
class Trial:
    """Parameters that were tried, and their score on validation nodes."""

    params: Options
    value: float


@dataclass(frozen=True)
class Fitted:
    """The keywords for a method's function, numbers or arrays, and the trials behind them.

    ``cut_short`` says that the time budget ended the search. ``output`` is what the function
    would return for the same inputs, if a refiner's fit has that at hand.
    """

    params: Options
    trials: tuple[Trial, ...] = ()
    selected: int | None = None
    cut_short: bool = False
    output: Floats | None = field(default=None, compare=False, repr=False)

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
            ``proposals``; it draws one when it has room, and yields scores in any order. Unless
            it names ``objective``, it serves only its slot's default one.
        traits: See :class:`~nodehone.core.traits.Trait`.
        priority: ``compare`` tries the highest first, so that a short time limit reaches them.
        describe: Given its fitted parameters and the classes, says in sentences what it learned.
        parts: Lists the code that it finds in a registry, so that an edit there reruns its jobs.
    """

    name: str
    slot: str
    function: Function
    space: Space = field(default_factory=dict)
    neutral: Mapping[str, Any] | None = None
    fit: Callable[..., Options | Fitted] | None = None
    score_trials: Callable[..., TrialScores] | None = None
    traits: tuple[str, ...] = ()
    priority: int = 0
    describe: Callable[[Options, Sequence[str]], Iterable[str]] | None = None
    parts: Callable[[], Iterable[Function]] = tuple

    @property
    def functions(self) -> tuple[Function, ...]:
        """The functions whose keywords are this method's options."""
        return (self.function, self.fit) if self.fit else (self.function,)

    @property
    def code(self) -> tuple[Function, ...]:
        """All that computes its output."""
        return (*self.functions, *self.parts())

    @property
    def for_values(self) -> bool:
        """Whether it needs a regression's values."""
        return Trait.REGRESSION in self.traits or "values" in self.inputs(required_only=True)

    @property
    def learns(self) -> bool:
        """Whether it is a refiner whose output draws on the validation labels themselves."""
        return (
            self.slot == "refine" and "val" in self.inputs() and Trait.ONLY_TUNES not in self.traits
        )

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


def method(name: str, slot: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`Method` for ``slot``."""
    if slot not in SLOTS:
        raise unknown_choice(f'The slot of the method "{name}"', slot, SLOTS)

    def register(function: F) -> F:
        if "+" in name:
            raise InputError(f'The method name "{name}" holds "+", which joins chains; rename it.')
        declared = Method(name, slot, function, **declaration)
        if declared.neutral and (lacking := declared.space.keys() - declared.neutral.keys()):
            raise InputError(
                f'The `neutral` of "{name}" lacks "{min(lacking)}"; give it a value for each key '
                "of its `space`."
            )
        METHODS.add(name, declared)
        return function

    return register


def refiner(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a method that returns a better prediction; it is tuned for the objective."""
    return method(name, "refine", **declaration)


def calibrator(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a method that returns better calibrated probabilities; it is tuned for NLL."""
    return method(name, "calibrate", **declaration)


def method_of(slots: Iterable[str], name: str, where: str = "method") -> Method:
    """The method ``name``, which must be for one of ``slots``."""
    wanted, methods = set(slots), METHODS.entries()
    known = {key: entry for key, entry in methods.items() if entry.slot in wanted}
    if name in known:
        return known[name]
    if name in methods:
        raise InputError(
            f'{where} is "{name}", but no {SLOTS.get(methods[name].slot, "such method")} can be '
            f"used here; {suggestion('', known)}"
        )
    raise unknown_choice(where, name, known)
