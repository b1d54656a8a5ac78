"""Chains of methods, written as ``pts+temperature+daps``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from nodehone.core.errors import InputError
from nodehone.core.method import UNTOUCHED, Method, method_of
from nodehone.core.options import checked_options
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
    text: str, stages: Sequence[str], options: Mapping[str, Any], where: str = "method"
) -> Chain:
    """Read a chain with at most one method of each of ``stages``, in their order.

    An option belongs to the last method, unless it sits in a mapping under another's name.
    """
    methods = [method_of(stages, name.strip(), where) for name in text.split("+")]
    if len(methods) > 1 and any(method.name == UNTOUCHED for method in methods):
        raise InputError(f'{where} is "{text}"; "{UNTOUCHED}" changes nothing, so leave it out.')
    for first, second in pairwise(methods):
        if stages.index(first.stage) >= stages.index(second.stage):
            raise InputError(
                f'{where} is "{text}", but {second.name} cannot follow {first.name}; a chain has '
                f"at most one method of each stage, in the order {', '.join(stages)}."
            )
    given: dict[str, Options] = {method.name: {} for method in methods}
    for key, value in options.items():
        if key in given and isinstance(value, Mapping):
            given[key].update(value)
        else:
            given[methods[-1].name][key] = value
    return tuple(
        Step(m, checked_options(given[m.name], *m.functions, where=f"{where}: {m.name}"))
        for m in methods
    )


def chain_name(chain: Sequence[Step]) -> str:
    return "+".join(step.method.name for step in chain)
