"""What a user does with the scores: the class to find, what errors cost, how many to review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from scipy.special import expit, logit

from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.options import checked_value
from nodehone.core.types import Positive, PositiveCount

CostArgument: TypeAlias = Mapping[str, float] | str | float | None

_YES_AND_NO = (["0", "1"], ["false", "true"], ["no", "yes"])


@dataclass(frozen=True)
class Cost:
    """Of a node of the positive class that is not given it, and of another node that is."""

    missed: Positive = 1.0
    false_alarm: Positive = 1.0

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a dict, from ``"missed=10,false_alarm=1"``, or from the cost of a miss alone."""
        if isinstance(given, str) and "=" in given:
            pairs = [part.partition("=") for part in given.split(",")]
            given = {key.strip().replace("-", "_"): value.strip() for key, _, value in pairs}
            if len(given) < len(pairs):
                raise InputError("`cost` names an error twice; give each once.")
        costs = given if isinstance(given, Mapping) else {"missed": given}
        if not costs:
            raise InputError('`cost` is empty; pass one like {"missed": 10, "false_alarm": 1}.')
        for key in costs:
            if key not in vars(cls()):
                raise unknown_choice("A key of `cost`", key, vars(cls()))
        return cls(**{k: checked_value(v, Positive, f"`cost` {k}") for k, v in costs.items()})

    @property
    def cut(self) -> float:
        """Above this probability, a false alarm is expected to cost less than a miss."""
        return self.false_alarm / (self.false_alarm + self.missed)


@dataclass(frozen=True)
class Policy:
    """A chain keeps it, so that tomorrow's nodes are treated like today's.

    Attributes:
        positive: The name of the class that matters, if one does.
        budget: How many nodes can be reviewed.
        rescaling: A slope and an offset that turn the chain's log odds of that class into
            calibrated ones. None if the labels showed no need for it.
    """

    positive: str | None = None
    cost: Cost | None = None
    budget: PositiveCount | None = None
    rescaling: tuple[float, float] | None = None

    @classmethod
    def asked(cls, cost: CostArgument, budget: int | None, positive: Any) -> Self:
        """From the arguments of a public function."""
        return cls(
            None if positive is None else str(positive),
            None if cost is None else Cost.of(cost),
            None if budget is None else checked_value(budget, PositiveCount, "`budget`"),
        )

    def overridden_by(self, asked: "Policy") -> Self:
        is_same_class = asked.positive in (None, self.positive)
        given = {name: value for name, value in vars(asked).items() if value is not None}
        return replace(self, **given, rescaling=self.rescaling if is_same_class else None)

    def among(self, classes: Sequence[str], rare: str | None = None, needed_by: str = "") -> Self:
        """With the ``rare`` one of two classes as the positive one, unless that is named.

        ``needed_by`` is what else, beside a cost, cannot do without a positive class.
        """
        if not classes:
            if self.cost or self.positive is not None:
                name = "cost" if self.cost else "positive"
                raise InputError(f"`{name}` needs classes, but these are values; leave it out.")
            return self
        if self.positive is not None:
            if self.positive not in classes:
                raise unknown_choice("`positive`", self.positive, classes)
            return self
        if rare is not None and len(classes) == 2:
            return replace(self, positive=rare)
        if not (needed_by := "`cost`" if self.cost else needed_by):
            return self
        ordered = sorted(classes, key=str.casefold)
        if [name.casefold() for name in ordered] in _YES_AND_NO:
            return replace(self, positive=ordered[1])
        raise InputError(
            f"{needed_by} is about one class, and the labels do not show which; name the class "
            "that must not be missed in `positive`."
        )

    @property
    def cut(self) -> float | None:
        """The chain's probability above which a node is given the positive class."""
        if self.cost is None or self.rescaling is None:
            return self.cost.cut if self.cost else None
        slope, offset = self.rescaling
        return float(expit((logit(self.cost.cut) - offset) / slope))


NO_POLICY = Policy()


@dataclass(frozen=True)
class Outlook:
    """What a policy can be expected to bring. A figure is None where no labels bear it out.

    Attributes:
        listed: The number of nodes to review: the budget, or all if they are fewer.
        hits: How many of those have the positive class or, without one, a wrong prediction.
            ``hits_low`` and ``hits_high`` are the ends of its 95% interval.
        hits_before: The same for the list that the user's own predictions give.
        flagged: The share of the nodes to score that are given the positive class.
        cost: The mean for a node. ``cost_before`` is that of the user's likeliest class, and
            ``cost_by_cut`` that of their own probabilities under the plain cut.
        saving_low, saving_high: The 95% interval of ``cost_before`` less ``cost``.
        withheld: Why figures are missing, as the end of a sentence.
        is_estimate: Whether the labels' weights were estimated. There is then no cost, and the
            interval of the hits does not allow for it.
    """

    listed: int | None = None
    hits: float | None = None
    hits_low: float | None = None
    hits_high: float | None = None
    hits_before: float | None = None
    hits_before_low: float | None = None
    hits_before_high: float | None = None
    flagged: float | None = None
    cost: float | None = None
    cost_before: float | None = None
    cost_by_cut: float | None = None
    saving_low: float | None = None
    saving_high: float | None = None
    withheld: str | None = None
    is_estimate: bool = False
