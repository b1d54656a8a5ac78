"""A function's keyword-only parameters are its options; their annotations say what is valid."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from nodehone.core.errors import InputError, suggestion, unknown_choice
from nodehone.core.types import Options

Function = Callable[..., Any]


@cache
def declared_options(*functions: Function) -> dict[str, inspect.Parameter]:
    """The keyword-only parameters of ``functions``, by name."""
    return {
        name: parameter
        for function in functions
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }


def options_for(function: Function, options: Mapping[str, Any]) -> Options:
    """Those of ``options`` that ``function`` takes."""
    return {name: options[name] for name in declared_options(function) if name in options}


def default_options(*functions: Function) -> Options:
    """The options that have defaults, with those defaults."""
    declared = declared_options(*functions).items()
    return {name: p.default for name, p in declared if p.default is not p.empty}


def checked_options(
    given: Mapping[str, Any], *functions: Function, where: str, beside: Iterable[str] = ()
) -> Options:
    """Return ``given`` coerced to the declared types, or raise an error that names the key.

    ``beside`` lists the other keys that are valid at ``where``; a misspelling may mean one.
    """
    declared = declared_options(*functions)
    checked = {}
    for name, value in given.items():
        if name not in declared:
            known = {*declared, *beside}
            raise InputError(f'{where} has the unknown key "{name}"; {suggestion(name, known)}')
        checked[name] = checked_value(value, declared[name].annotation, f"{where}.{name}")
    return checked


def checked_value(value: Any, annotation: Any, where: str) -> Any:
    if annotation is inspect.Parameter.empty or isinstance(annotation, str):
        return value
    if get_origin(annotation) is Literal and value not in get_args(annotation):
        raise unknown_choice(where, value, map(str, get_args(annotation)))
    try:
        checked = _adapter(annotation).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{where} is {value!r}; {advice(error.errors()[0]['msg'])}") from None
    if isinstance(checked, float) and not math.isfinite(checked):
        raise InputError(f"{where} is {value!r}; it should be a finite number.")
    return checked


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def advice(message: str) -> str:
    """Pydantic's message as the tail of one of ours."""
    text = message.removeprefix("Value error, ").replace("Input should", "it should", 1)
    return f"{text[0].lower()}{text[1:].rstrip('.')}."
