"""Passing a large state by its address.

numba passes a tuple as all its parts, seven words for each array. That is ideal for one rule,
whose arrays then stay in registers. A stack of rules has hundreds of words, and would take a
minute to compile.
"""

import hashlib
from typing import Any

from numba import types
from numba.core import cgutils, imputils
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from regretless.core.compiling.kernels import by_reference, is_ours

_MOST_ARRAYS_BY_VALUE = 24
_MOST_ARRAYS_IN_A_PART = 7
"""A rule inside a large state is then compiled once, however often it occurs."""


class Reference(types.Type):  # type: ignore[misc]
    """It has the fields and methods of the `NamedTuple` that it points at."""

    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        # The name goes into symbols, which must differ between types in any two processes.
        super().__init__(f"Reference{hashlib.sha256(str(target).encode()).hexdigest()[:20]}")

    @property
    def key(self) -> Any:
        return self.target

    def field(self, name: str) -> Any:
        is_large = _arrays_in(self.target) > _MOST_ARRAYS_BY_VALUE
        part = self.target[self.target.fields.index(name)]
        return _as_passed(part, _MOST_ARRAYS_IN_A_PART if is_large else _MOST_ARRAYS_BY_VALUE)


def _as_passed(numba_type: Any, most_arrays: int = _MOST_ARRAYS_BY_VALUE) -> Any:
    is_state = isinstance(numba_type, types.NamedTuple) and is_ours(numba_type.instance_class)
    is_large = is_state and _arrays_in(numba_type) > most_arrays
    return Reference(numba_type) if is_large else numba_type


def _arrays_in(numba_type: Any) -> int:
    if isinstance(numba_type, types.BaseTuple):
        return sum(map(_arrays_in, numba_type))
    return int(isinstance(numba_type, types.Array))


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


def _emit_field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    field = reference.field(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, reference.target.fields.index(name))
    if isinstance(field, Reference):
        return address
    return imputils.impl_ret_borrowed(context, builder, field, builder.load(address))


register_model(Reference)(_Model)
lower_getattr_generic(Reference)(_emit_field)


@type_callable(by_reference)  # type: ignore[untyped-decorator]
def _type_by_reference(context: Any) -> Any:
    return lambda state: _as_passed(state)


@lower_builtin(by_reference, types.Any)  # type: ignore[untyped-decorator]
def _emit_by_reference(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if isinstance(signature.return_type, Reference):
        return cgutils.alloca_once_value(builder, arguments[0])
    return imputils.impl_ret_borrowed(context, builder, signature.return_type, arguments[0])
