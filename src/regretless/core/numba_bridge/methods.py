"""Calling the methods of a `NamedTuple` from compiled code. Importing this module enables it."""

import functools
import inspect
from typing import Any

import numba
from numba import types
from numba.core import codegen, compiler
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing import templates
from numba.extending import lower_builtin

from regretless.core.compiling.kernels import is_ours
from regretless.core.numba_bridge.options import OURS, THEIRS
from regretless.core.numba_bridge.references import Reference

_UNWRAPPED = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _UnfinishedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is optimised and assembled once, with the driver that calls it.

    numba would do both again at each level of nesting.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _PartCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


class _PartDispatcher(CPUDispatcher):  # type: ignore[misc]
    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled


@functools.cache
def _method_call(state_class: type, name: str, inline: bool) -> type:
    """Teach numba to type and emit `state.name(...)` as a call of the class's own method."""
    function = getattr(state_class, name)
    if is_ours(state_class):
        options = {**OURS, **_UNWRAPPED, "forceinline": inline}
        method = _PartDispatcher(function, {}, options, _PartCompiler)
    else:
        method = numba.njit(function, **THEIRS, **_UNWRAPPED)

    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = (state_class, name, inline)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            given = (self.this, *map(types.unliteral, arguments))
            return types.Dispatcher(method).get_call_type(self.context, given, keywords).as_method()

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compiled = method.get_compile_result(signature)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, arguments)

    lower_builtin(Call.key, types.VarArg(types.Any))(emit)
    cpu_target.target_context.refresh()
    return Call


def _method(state_type: Any, name: str, *, inline: bool) -> Any:
    state_class = state_type.instance_class
    if not inspect.isfunction(getattr(state_class, name, None)):
        return None
    return types.BoundFunction(_method_call(state_class, name, inline), state_type)


@templates.infer_getattr
class _OfTuple(templates.AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, state_type: Any, name: str) -> Any:
        return _method(state_type, name, inline=True)


@templates.infer_getattr
class _OfReference(templates.AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        is_field = name in reference.target.fields
        return reference.field(name) if is_field else _method(reference, name, inline=False)
