"""What compiling costs, in seconds on this machine.

The constants were measured on the machine of docs/speed.md. Importing numba and compiling are
mostly Python, so on another machine they scale with the speed of a plain loop.
"""

import functools
import inspect
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from regretless.core.compiling.kernels import KERNELS
from regretless.core.state import leaves

_START_UP = 0.7
"""Importing numba, and setting up its compiler."""
_LOADING = 0.02
_COMPILING, _COMPILING_A_BYTE = 0.2, 4.5e-4
_A_CELL = 2e-7
"""The least that a plain loop spends on a cell of an array."""
_TEST_LOOP, _TEST_CELLS = 2.5e-4, 1_000


def starting_numba() -> float:
    return 0.0 if "regretless.core.numba_bridge.entries" in sys.modules else _START_UP * _slowness()


def loading() -> float:
    return _LOADING * _slowness()


def compiling(function: Callable[..., Any], classes: Iterable[type]) -> float:
    """It grows with the bytecode of all the kernels and methods that `function` may reach."""
    owners, reached, waiting = set(classes), set(), [function]
    while waiting:
        if (current := waiting.pop()) not in reached:
            reached.add(current)
            for name in current.__code__.co_names:
                methods = (getattr(owner, name, None) for owner in owners)
                waiting += [method for method in methods if inspect.isfunction(method)]
                called = current.__globals__.get(name)
                if inspect.isfunction(called) and called in KERNELS:
                    waiting.append(KERNELS[called])
    size = sum(len(each.__code__.co_code) for each in reached)
    return (_COMPILING + _COMPILING_A_BYTE * size) * _slowness()


def least_plain_seconds(arguments: tuple[Any, ...]) -> float:
    """A first guess, before anything is timed: one pass over the largest array."""
    cells = max(
        (leaf.size for leaf in leaves(arguments) if isinstance(leaf, np.ndarray)), default=0
    )
    return cells * _A_CELL * _slowness()


@functools.cache
def _slowness() -> float:
    values, least = np.ones(_TEST_CELLS), float("inf")
    for _ in range(5):
        start = time.perf_counter()
        for i in range(len(values)):
            values[i] = 0.5 * values[i] + 0.5
        least = min(least, time.perf_counter() - start)
    return least / _TEST_LOOP
