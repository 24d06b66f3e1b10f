"""The way from Python into compiled code."""

import contextlib
import gc
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from llvmlite import binding
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError

from regretless.core.errors import CompileError

# Importing each of these teaches numba something.
from regretless.core.numba_bridge import holding, methods, reflection  # noqa: F401
from regretless.core.numba_bridge.options import ARITHMETIC, register_kernels

_PROCESSOR = re.sub(r"\W", "_", binding.get_host_cpu_name())


def entry_point(
    function: Any, arguments: tuple[Any, ...], releases_gil: bool, cache_folder: Path | None
) -> Callable[..., Any]:
    """Compile `function`, or load it from its folder. The result checks no argument's type."""
    options = {**ARITHMETIC, "nogil": releases_gil, "_nrt": False, "no_cfunc_wrapper": True}
    if cache_folder is not None:
        # numba names symbols and files after the function, so each signature gets a clone.
        function = FunctionType(function.__code__, function.__globals__, function.__name__)
        function.__qualname__ = f"{cache_folder.name}_{_PROCESSOR}"
    with global_compiler_lock, _no_collecting():
        register_kernels()
        with _caching_in(cache_folder):
            dispatcher = numba.njit(function, cache=cache_folder is not None, **options)
        try:
            return cast(Callable[..., Any], dispatcher.compile(tuple(map(numba.typeof, arguments))))
        except (NumbaError, NotImplementedError) as error:
            raise CompileError(str(error)) from error


@contextlib.contextmanager
def _caching_in(folder: Path | None) -> Iterator[None]:
    """Point numba at our folder only while decorating, so that other libraries keep theirs."""
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder) if folder else theirs
    try:
        yield
    finally:
        numba.config.CACHE_DIR = theirs


@contextlib.contextmanager
def _no_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, and collecting as it goes slows it by a fifth."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
