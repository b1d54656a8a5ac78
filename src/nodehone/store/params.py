"""A method's fitted parameters, in the two parts in which they are stored: JSON, and arrays."""

import json
from collections.abc import Mapping
from copy import deepcopy
from functools import reduce

import numpy as np

from nodehone.core.types import Array, Options


def split_arrays(params: Options) -> tuple[Options, dict[str, Array]]:
    """An array inside nested dicts is named by its path, as in ``heads.linear.0.own``."""
    numbers: Options = {}
    arrays = {}
    for name, value in params.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, dict):
            numbers[name], inner = split_arrays(value)
            arrays |= {f"{name}.{path}": array for path, array in inner.items()}
        else:
            numbers[name] = json.loads(params_text(value))
    return numbers, arrays


def with_arrays(numbers: Options, arrays: Mapping[str, Array]) -> Options:
    """Undo :func:`split_arrays`."""
    params = deepcopy(numbers)
    for path, array in arrays.items():
        *outer, name = path.split(".") if path.partition(".")[0] in numbers else [path]
        reduce(dict.__getitem__, outer, params)[name] = array
    return params


def params_text(params: object) -> str:
    """Parameters as JSON for people: an array appears as its shape."""
    return json.dumps(params, default=lambda v: f"array {list(v.shape)}" if v.ndim else v.item())
