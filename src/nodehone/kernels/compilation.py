"""Compiling a kernel with Numba, and keeping the result on disk where that is possible."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core.registry import cpu_target

from nodehone.kernels import vectors

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _processor() -> str:
    """The processor that Numba compiles for."""
    told = (numba.config.CPU_NAME, numba.config.CPU_FEATURES)
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        features = ""
    return repr((binding.get_host_cpu_name(), features, told))


@cache
def converts_float16() -> bool:
    """Whether the processor that Numba compiles for has instructions for it."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    return bool(triple.startswith(("aarch64", "arm64")) or "+f16c" in features)


@cache
def _vector_code() -> bytes:
    """Numba's cache notices edits to a kernel's own file only."""
    return Path(vectors.__file__).read_bytes()


def kernel(variant: bytes = b"", **options: Any) -> Callable[[F], F]:
    """Compile the decorated function on its first call.

    Numba names cache files after the function, and two jobs that write under one name at once can
    leave one's index pointing at the other's code. So each ``variant`` and each kind of processor
    gets its own name.
    """

    def compiled(function: F) -> F:
        digest = hashlib.sha256(variant + _processor().encode() + _vector_code()).hexdigest()[:16]
        function.__qualname__ = f"{function.__name__}_{digest}"
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            return cast(F, numba.njit(**settings)(function))

    return compiled
