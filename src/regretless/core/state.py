"""A learner's state as data: its arrays by name, on one buffer, and with more actions."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, get_type_hints

import numpy as np

from regretless.core.protocol import ALL_SERIES, SHARED, Indices, Role, State, Vector

S = TypeVar("S")

_NEVER_NEGATIVE = {
    **dict.fromkeys(["rounds", "lessons", "learned", "pulls", "successes", "failures"], 2.0**53),
    **dict.fromkeys(["squares", "largest_square", "growth"], np.inf),
    "epoch": 39.0,
}
"""The most that a field of that name can reach. Learners index, loop or take roots by these."""


def learned_arrays(state: object) -> dict[str, Vector]:
    """Everything that `state` has learned, by dotted path. The arrays are not copies."""
    return {path: array for path, array, _ in _learned(state)}


def packed(state: S) -> tuple[S, Vector]:
    """An independent copy of `state`, and the one buffer that its learned arrays are views on.

    Writing to the buffer changes the learner, so a panel is a matrix with a row for each series.
    """
    arrays = learned_arrays(state)
    buffer = np.concatenate([np.empty(0), *(array.ravel() for array in arrays.values())])
    spans = _spans(arrays)

    def moved(path: str, leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray):
            return leaf
        return buffer[spans[path]].reshape(leaf.shape) if path in spans else leaf.copy()

    return with_leaves(state, moved), buffer


def leaves(node: Any) -> Iterator[Any]:
    """The arrays and numbers inside nested tuples, in order."""
    if isinstance(node, tuple):
        for child in node:
            yield from leaves(child)
    else:
        yield node


def with_leaves(node: Any, change: Callable[[str, Any], Any], path: str = "") -> Any:
    """The same nested tuples, with `change(path, leaf)` in place of each leaf."""
    if not isinstance(node, tuple):
        return change(path, node)
    parts = [with_leaves(child, change, _joined(path, name)) for name, child in _children(node)]
    return getattr(node, "_make", tuple)(parts)


def split_buffers(state: object, buffers: Vector) -> dict[str, Vector]:
    """Name the columns of a panel's matrix: `learned_arrays` with a leading axis of series."""
    arrays = learned_arrays(state)
    return {
        path: buffers[:, span].reshape(len(buffers), *arrays[path].shape)
        for path, span in _spans(arrays).items()
    }


def restore(targets: Mapping[str, Vector], saved: Mapping[str, Vector]) -> None:
    """Overwrite each of `targets` with the saved array of that name and shape.

    Kernels check nothing, so this refuses numbers that no learner comes to hold.
    """
    for path, target in targets.items():
        array, most = saved[path], _NEVER_NEGATIVE.get(path.rpartition(".")[2])
        if array.shape != target.shape:
            raise ValueError(f"{path} has shape {array.shape}, not {target.shape}")
        possible = ~np.isnan(array) if most is None else (array >= 0) & (array <= most)
        if not possible.all():
            raise ValueError(f"{path} cannot be {array[~possible][0]:g}")
        target[...] = array


def carried_cells(old: object, fresh: object, places: Indices) -> Indices:
    """Where each cell of `old`'s buffer goes in that of `fresh`, which has more actions.

    Action `k` of `old` is action `places[k]` of `fresh`.
    """
    spans = _spans(learned_arrays(fresh))
    destinations = [np.empty(0, np.int64)]
    for (path, before, role), (_, after, _) in zip(_learned(old), _learned(fresh), strict=True):
        cells = np.arange(spans[path].start, spans[path].stop).reshape(after.shape)
        if role in (Role.PER_ACTION, Role.PER_PAIR):
            cells = cells[places]
        if role is Role.PER_PAIR:
            cells = cells[:, places]
        if cells.shape != before.shape:
            raise TypeError(f"{path} grows with the actions, and must be annotated so")
        destinations.append(cells.ravel())
    return np.concatenate(destinations)


def cells_where(state: object, chosen: Callable[[str], bool]) -> Indices:
    """The cells of the buffer that belong to the arrays whose paths are `chosen`."""
    spans = [span for path, span in _spans(learned_arrays(state)).items() if chosen(path)]
    return np.concatenate([np.empty(0, np.int64), *(np.arange(s.start, s.stop) for s in spans)])


def shared_paths(node: object, path: str = "") -> Iterator[str]:
    """The paths of the learned arrays that are inside a field annotated with `ALL_SERIES`."""
    if isinstance(node, tuple):
        for name, child in _children(node):
            if ALL_SERIES in _annotations(node.__class__).get(name, ()):
                yield from (inner for inner, _, _ in _learned(child, _joined(path, name)))
            else:
                yield from shared_paths(child, _joined(path, name))


def carried_ticket_cells(old: State, fresh: State, places: Indices) -> Indices:
    """Where each cell of `old`'s ticket goes in that of `fresh`; see `carried_cells`."""
    before, after = np.array(old.layout()), np.array(fresh.layout())
    destinations = np.empty(len(before), np.int64)
    for action, place in [(SHARED, SHARED), *enumerate(places)]:
        destinations[before == action] = np.flatnonzero(after == place)
    return destinations


def _spans(arrays: Mapping[str, Vector]) -> dict[str, slice]:
    spans, start = {}, 0
    for path, array in arrays.items():
        spans[path] = slice(start, start + array.size)
        start += array.size
    return spans


def _learned(
    node: object, path: str = "", role: Role | None = None
) -> Iterator[tuple[str, Vector, Role | None]]:
    if role is Role.UNSAVED:
        return
    if isinstance(node, np.ndarray):
        if node.dtype != np.float64:
            raise TypeError(f"{path} is learned, so it must hold float64, not {node.dtype}")
        yield path, node, role
    elif isinstance(node, tuple):
        for name, child in _children(node):
            inner = _roles(node.__class__).get(name, role if isinstance(child, tuple) else None)
            if role is Role.OWN_ACTIONS and inner is not Role.UNSAVED:
                inner = role
            yield from _learned(child, _joined(path, name), inner)


def _children(node: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    return zip(getattr(node, "_fields", map(str, range(len(node)))), node, strict=True)


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


@functools.cache
def _annotations(state_class: Any) -> dict[str, tuple[Any, ...]]:
    hints = get_type_hints(state_class, include_extras=True)
    return {name: getattr(hint, "__metadata__", ()) for name, hint in hints.items()}


@functools.cache
def _roles(state_class: Any) -> dict[str, Role]:
    notes = _annotations(state_class).items()
    return {name: note for name, each in notes for note in each if isinstance(note, Role)}
