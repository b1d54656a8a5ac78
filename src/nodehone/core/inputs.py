"""What a method may see. It names its inputs as positional parameters, and gets those alone.

==============  ==========================================================================
``probs``       class probabilities [N, C]
``logits``      the backbone's logits, or ln ``probs`` after a refiner or where there are none
``raw_logits``  the backbone's logits and never a substitute
``values``      a regression's prediction [N, 1], or that and two quantiles [N, 3]
``target``      the :class:`~nodehone.core.target.Target`: the classes' names, or none for values
``graph``       the :class:`~nodehone.core.graph.Graph`
``features``    node features [N, F], dense or sparse
``train``       labels of the training nodes; ``train_index`` is their ids alone
``val``         labels of the validation nodes; ``val_index`` is their ids alone
``folds``       for each of ``val``, the fold in which it is held out
``objective``   what a refiner is tuned for (:class:`~nodehone.core.objective.Objective`)
``backbone``    the live model on this graph (:class:`~nodehone.models.live.LiveBackbone`)
``seed``        an integer that depends on the cell, never on the method
other names     a backbone's readouts: ``embeddings``, ``gram``, ``bias``, ``samples``, ...
==============  ==========================================================================
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from nodehone.core.deadline import check_deadline
from nodehone.core.errors import InapplicableError
from nodehone.core.options import Function, options_for
from nodehone.core.probability import floored_log, softmax
from nodehone.core.target import Target
from nodehone.core.types import Floats

# These describe the backbone's own output, so a method that changes the output voids them.
_TIED_TO_LOGITS = ("raw_logits", "gram", "bias", "samples", "sample_weights", "backbone")


@cache
def declared_inputs(function: Function) -> dict[str, bool]:
    """The inputs that ``function`` names, and whether it must have each."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default is p.empty for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD}


@dataclass(frozen=True, eq=False)
class Inputs:
    """Named values, each computed at most once, and the reasons why others are absent."""

    providers: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    absent: Mapping[str, str] = field(default_factory=dict)

    def with_values(self, **values: Any) -> Self:
        """These inputs and ``values``; None stands for an input that was not given."""
        given = {name: _constant(value) for name, value in values.items() if value is not None}
        return type(self)({**self.providers, **given}, self.absent)

    def with_lazy(self, **providers: Callable[[], Any]) -> Self:
        """These inputs and further ones, computed when first asked for."""
        cached = {name: cache(provider) for name, provider in providers.items()}
        return type(self)({**self.providers, **cached}, self.absent)

    def without(self, *names: str, reason: str) -> Self:
        kept = {name: provider for name, provider in self.providers.items() if name not in names}
        return type(self)(kept, {**self.absent, **dict.fromkeys(names, reason)})

    def with_logits(self, logits: Floats) -> Self:
        """Set the prediction to a backbone's true logits."""
        inputs = self._of_classes(logits).with_values(logits=logits, raw_logits=logits)
        return inputs.with_lazy(probs=lambda: softmax(logits))

    def with_probs(self, probs: Floats) -> Self:
        """Set the prediction to probabilities whose logits are unknown."""
        inputs = self._of_classes(probs)
        inputs = inputs.without("raw_logits", reason="only probabilities were given")
        return inputs.with_values(probs=probs).with_lazy(logits=lambda: floored_log(probs))

    def _of_classes(self, rows: Floats) -> Self:
        return self if "target" in self else self.with_values(target=Target.numbered(rows.shape[1]))

    def after(self, method: str, prediction: Floats) -> Self:
        """The inputs of the next method in a chain, once ``method`` has returned ``prediction``."""
        is_values = self.target.is_values
        inputs = self.with_values(values=prediction) if is_values else self.with_probs(prediction)
        reason = f"{method} has replaced the backbone's own output"
        return inputs.without(*_TIED_TO_LOGITS, reason=reason)

    @property
    def prediction(self) -> Floats:
        """``values`` for a regression, and otherwise ``probs``."""
        return self["values" if self.target.is_values else "probs"]

    @property
    def target(self) -> Target:
        return self["target"]

    def __contains__(self, name: str) -> bool:
        return name in self.providers

    def __getitem__(self, name: str) -> Any:
        self.require(name, by="This step")
        return self.providers[name]()

    def get(self, name: str) -> Any:
        """The input, or None if it is absent."""
        return self.providers[name]() if name in self else None

    def require(self, *names: str, by: str) -> None:
        """Raise :class:`InapplicableError`, with the reason, unless all ``names`` are here."""
        for name in names:
            if name not in self:
                reason = self.absent.get(name, "it was not provided")
                raise InapplicableError(f"{by} needs `{name}`, but {reason}.")

    def call(self, function: Function, options: Mapping[str, Any] | None = None) -> Any:
        """Call ``function`` with the inputs that it names and the options that it takes."""
        check_deadline()
        declared = declared_inputs(function)
        self.require(*(name for name in declared if declared[name]), by=function.__name__)
        named = {name: self[name] for name in declared if name in self}
        return function(**named, **options_for(function, options or {}))


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value
