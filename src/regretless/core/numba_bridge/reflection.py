"""Reaching all the floats or arrays of a state of any type."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from regretless.core.compiling.kernels import flat_arrays, with_floats

_FLAT = types.float64[::1]


def _paths(node_type: Any, path: tuple[int, ...] = ()) -> Iterator[tuple[list[int], Any]]:
    """The place and the numba type of each leaf of nested tuples."""
    if isinstance(node_type, types.BaseTuple):
        for place, child in enumerate(node_type):
            yield from _paths(child, (*path, place))
    else:
        yield list(path), node_type


def _float_arrays(state: Any) -> list[tuple[list[int], Any]]:
    arrays = [(path, leaf) for path, leaf in _paths(state) if isinstance(leaf, types.Array)]
    return [(path, leaf) for path, leaf in arrays if leaf.dtype == types.float64]


@type_callable(with_floats)  # type: ignore[untyped-decorator]
def _type_with_floats(context: Any) -> Any:
    return lambda state, floats: state


@lower_builtin(with_floats, types.Any, types.Array)  # type: ignore[untyped-decorator]
def _emit_with_floats(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    state, floats = signature.args
    result, data = arguments[0], context.make_array(floats)(context, builder, arguments[1]).data
    paths = [path for path, leaf in _paths(state) if leaf == types.float64]
    for place, path in enumerate(paths):
        result = builder.insert_value(result, builder.load(cgutils.gep(builder, data, place)), path)
    return impl_ret_borrowed(context, builder, state, result)


@type_callable(flat_arrays)  # type: ignore[untyped-decorator]
def _type_flat_arrays(context: Any) -> Any:
    return lambda state: types.UniTuple(_FLAT, len(_float_arrays(state)))


@lower_builtin(flat_arrays, types.Any)  # type: ignore[untyped-decorator]
def _emit_flat_arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    views = []
    for path, leaf in _float_arrays(signature.args[0]):
        array = builder.extract_value(arguments[0], path)
        whole = context.make_array(leaf)(context, builder, array)
        view, size = context.make_array(_FLAT)(context, builder), whole.itemsize
        populate_array(view, whole.data, [whole.nitems], [size], size, meminfo=None)
        views.append(view._getvalue())
    return context.make_tuple(builder, signature.return_type, views)
