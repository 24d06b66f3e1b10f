"""The compiler's options, and making our kernels known to it."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, overload, type_callable

from regretless.core.compiling.kernels import KERNELS, larger

# Not `nnan` or `ninf`: NaN marks a sleeping expert, and infinity is a log weight.
ARITHMETIC = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# Reference counts double the cost of a round, so our own code runs without them.
OURS = {**ARITHMETIC, "forceinline": True, "_nrt": False}
THEIRS = {"error_model": "numpy", "_nrt": True, "boundscheck": True}


def register_kernels() -> None:
    """Modules are imported as they are needed, so each compilation may bring new kernels."""
    for called, source in list(KERNELS.items()):
        _register(called, source)


@functools.cache
def _register(called: Callable[..., Any], source: Callable[..., Any]) -> None:
    overload(called, jit_options=OURS, strict=False)(lambda *types, **named: source)


@type_callable(larger)  # type: ignore[untyped-decorator]
def _type_larger(context: Any) -> Any:
    return lambda a, b: types.float64(types.float64, types.float64)


@lower_builtin(larger, types.float64, types.float64)  # type: ignore[untyped-decorator]
def _emit_larger(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    double = ir.DoubleType()
    kind = ir.FunctionType(double, [double, double])
    maximum = builder.module.declare_intrinsic("llvm.maxnum", [double], kind)
    return builder.call(maximum, arguments, fastmath=("nnan", "nsz"))
