"""The types of a call's arguments, told apart as numba would but without importing it."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

Signature = tuple[Hashable, ...]


def signature_of(arguments: tuple[Any, ...]) -> Signature:
    """The tuple's class, and then the type of each of its parts."""
    return (type(arguments), *map(_type_of, arguments))


def classes_in(signature: Signature) -> Iterator[type]:
    """The `NamedTuple` classes anywhere in a signature."""
    for part in signature:
        if isinstance(part, tuple):
            yield from classes_in(part)
        elif isinstance(part, type) and hasattr(part, "_fields"):
            yield part


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. To numba that is another type, and one type means one compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        flags = value.flags
        order = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return value.dtype, value.ndim, order, flags.writeable
    if isinstance(value, tuple):
        return signature_of(value)
    return float if isinstance(value, float) else type(value)
