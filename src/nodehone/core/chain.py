"""Chains of methods, written as ``pts+temperature+daps``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from nodehone.core.errors import InputError, suggestion
from nodehone.core.method import UNTOUCHED, Method, method_of
from nodehone.core.options import checked_options, declared_options
from nodehone.core.roles import ROLES
from nodehone.core.types import Options


@dataclass(frozen=True)
class Step:
    """A method with the options that the user fixed. A fixed option is not searched."""

    method: Method
    options: Options = field(default_factory=dict)

    @property
    def roles(self) -> list[str]:
        return self.method.roles(self.options)


Chain = tuple[Step, ...]


def parse_chain(
    text: str,
    slots: Sequence[str],
    options: Mapping[str, Any],
    where: str = "method",
    complete: Callable[[Chain], Chain] = tuple,
) -> Chain:
    """Read a chain with at most one method in each of ``slots``, in their order.

    ``complete`` adds the steps that the chain implies. They can be given options too, and only
    then are they part of the result.
    """
    methods = [method_of(slots, name.strip(), where) for name in text.split("+")]
    if len(methods) > 1 and any(method.name == UNTOUCHED for method in methods):
        raise InputError(f'{where} is "{text}"; "{UNTOUCHED}" changes nothing, so leave it out.')
    for first, second in pairwise(methods):
        if slots.index(first.slot) >= slots.index(second.slot):
            raise InputError(
                f'{where} is "{text}", but {second.name} cannot follow {first.name}; a chain has '
                f"at most one method of each kind, in the order {', '.join(slots)}."
            )
    chain = with_options(complete(tuple(map(Step, methods))), options, where)
    return tuple(step for step in chain if step.options or step.method in methods)


def with_options(chain: Chain, options: Mapping[str, Any], where: str) -> Chain:
    """An option goes to the last method that takes it; ``pts={...}`` names its method."""
    given: dict[str, Options] = {step.method.name: {} for step in chain}
    takers = option_takers(chain)
    for key, value in options.items():
        if key in given and isinstance(value, Mapping):
            given[key].update(value)
        elif key in takers:
            given[takers[key]][key] = value
        else:
            raise InputError(
                f'{where}: {chain_name(chain)} has the unknown key "{key}"; '
                f"{suggestion(key, takers)}"
            )
    return tuple(
        Step(m, checked_options(given[m.name], *m.functions, where=f"{where}: {m.name}"))
        for m in (step.method for step in chain)
    )


def option_takers(chain: Chain) -> dict[str, str]:
    """For each option of the chain, the last method that takes it."""
    return {
        option: step.method.name
        for step in chain
        for option in declared_options(*step.method.functions)
    }


def roles_of(chain: Chain) -> str:
    """The label roles that any step reads, as the view ``results`` lists them."""
    return ", ".join(role for role in ROLES if any(role in step.roles for step in chain))


def league_of(chain: Chain) -> str:
    """The group within which a chain is ranked: those that read the same labels.

    Labels are an advantage to a refiner or a conformal score. Any method may be tuned on validation
    labels; only a refiner that learns draws on them.
    """
    steps = [step for step in chain if step.method.slot in ("refine", "score")]
    reads = {
        "training": any("train" in step.roles for step in steps),
        "validation": any(step.method.learns for step in steps),
    }
    labels = " and ".join(role for role in reads if reads[role])
    return f"reads {labels} labels" if labels else "standard"


def chain_name(chain: Sequence[Step]) -> str:
    return "+".join(step.method.name for step in chain)
