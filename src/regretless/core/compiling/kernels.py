"""Marking the functions that compiled code may call, and the few that it does its own way.

A kernel gives the same numbers as plain Python and compiled. So it never branches on a rounding
error, and where Python would raise (`0.0 / 0.0`, `math.sqrt(-1)`) it uses NumPy's function.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from regretless.core.protocol import Vector
from regretless.core.state import leaves, with_leaves

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S")

KERNELS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""Each function that compiled code may call, and the source that is compiled for it."""


def kernel(function: F) -> F:
    """Let compiled code call `function`, inlined. It may neither allocate nor return an array."""
    KERNELS[function] = function
    return function


def compiled_as(source: F) -> Callable[[F], F]:
    """Like `kernel`, for a standard function that has a quicker form in compiled code."""

    def mark(function: F) -> F:
        KERNELS[function] = source
        return function

    return mark


def is_ours(owner: Any) -> bool:
    return str(owner.__module__).startswith("regretless.")


# `core/numba_bridge/` has the compiled form of each function below.


def larger(a: float, b: float) -> float:
    """`max` for two numbers that are not NaN. Unlike `max`, it vectorises."""
    return b if b > a else a


def by_reference(state: S) -> S:
    """In a driver, the state in the form that is cheapest to pass, until the driver ends."""
    return state


def with_floats(state: Any, floats: Vector) -> Any:
    """A state with the same arrays and, in order, other values for its floats."""
    values = iter(floats.tolist())
    return with_leaves(state, lambda _, leaf: next(values) if isinstance(leaf, float) else leaf)


def flat_arrays(state: Any) -> tuple[Vector, ...]:
    """A flat view on each array of floats in a state."""
    arrays = (leaf for leaf in leaves(state) if isinstance(leaf, np.ndarray))
    return tuple(array.ravel() for array in arrays if array.dtype == np.float64)
