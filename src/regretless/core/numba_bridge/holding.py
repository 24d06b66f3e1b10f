"""Keeping a tuple in compiled form, so that a call need not convert its parts again."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr,
    models,
    register_model,
    typeof_impl,
    unbox,
)


class HeldType(types.Type):  # type: ignore[misc]
    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"Held({contents})")

    @property
    def key(self) -> Any:
        return self.contents


class HeldBytes(bytearray):
    """The bytes of `contents` as compiled code lays them out. Its arrays stay Python's own."""

    def __init__(self, contents: tuple[Any, ...]) -> None:
        self.contents: Any = contents
        self.type, context = HeldType(numba.typeof(contents)), cpu_target.target_context
        with global_compiler_lock:
            context.refresh()  # or it may not know a generator's layout yet
            super().__init__(context.get_abi_sizeof(context.get_value_type(self.type.contents)))


@typeof_impl.register(HeldBytes)  # type: ignore[untyped-decorator]
def _type_of(held: HeldBytes, context: Any) -> HeldType:
    return held.type


@register_model(HeldType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, held: HeldType) -> None:
        super().__init__(manager, held, manager.lookup(held.contents).get_value_type().as_pointer())


@unbox(HeldType)  # type: ignore[untyped-decorator]
def _address(held: HeldType, python_object: Any, boxing: Any) -> Any:
    kind = ir.FunctionType(boxing.context.get_value_type(held), [python_object.type])
    start_of = cgutils.get_or_insert_function(boxing.builder.module, kind, "PyByteArray_AsString")
    return NativeValue(boxing.builder.call(start_of, [python_object]))


@templates.infer_getattr
class _Contents(templates.AttributeTemplate):  # type: ignore[misc]
    key = HeldType

    def resolve_contents(self, held: HeldType) -> Any:
        return held.contents


@lower_getattr(HeldType, "contents")  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, held: HeldType, address: Any) -> Any:
    return builder.load(address)


def _type_store(typing_context: Any, held: HeldType, contents: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[1], arguments[0])
        return context.get_dummy_value()

    return types.none(held, contents), emit


_store = intrinsic(_type_store)


def fill(held: HeldBytes, contents: tuple[Any, ...]) -> None:
    """Write the contents; this must be compiled. Only then may compiled code read them."""
    _store(held, contents)
