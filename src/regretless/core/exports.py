"""Importing a package's names when they are first used, so that a script loads only its own."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from typing import Any

_IMPORT = re.compile(r"^    from (\S+) import (\([^)]*|.*)", re.MULTILINE)
_NAME = re.compile(r"\b(?!as\b)\w+")


def on_first_use(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` for the names that `package` imports for type checkers."""
    module: Any = sys.modules[package]

    @functools.cache
    def homes() -> dict[str, str]:
        imports = _IMPORT.findall(module.__loader__.get_source(package))
        return {name: home for home, names in imports for name in _NAME.findall(names)}

    def attribute(name: str) -> Any:
        if (home := homes().get(name)) is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if home == package:
            return importlib.import_module(f"{package}.{name}")
        setattr(module, name, getattr(importlib.import_module(home), name))
        return getattr(module, name)

    return attribute, lambda: list(module.__all__)
