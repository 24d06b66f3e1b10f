"""Steps: the calls for a single round, on a learner and buffers that are handed over once."""

import functools
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, TypeVar

from regretless.core.compiling.variants import Variant, compiler_lock, forced, variant_of

P = ParamSpec("P")
R = TypeVar("R")

_SECONDS_BETWEEN_CHECKS = 0.02


class Held:
    """A learner and its buffers, for the methods that a subclass marks with `step`.

    Compiled code keeps its own view of `contents`, because converting a nested tuple on each call
    costs more than the round. The arrays stay shared with Python.
    """

    def __init__(self, *contents: Any) -> None:
        self.contents: Any = contents

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a learner's compiled side holds addresses, and cannot be copied")

    def compile(self) -> None:
        """Compile each step that has been called, for this and every later handle of its kind."""
        if forced() is not False:
            for call in list(vars(self).values()):
                if isinstance(call, _PlainStep):
                    call.compile(self)

    @functools.cached_property
    def _compiled_side(self) -> Any:
        from regretless.core.numba_bridge.holding import HeldBytes, fill

        side = HeldBytes(self.contents)
        filling = variant_of(fill, (self.contents,))
        filling.entry((side, self.contents), releases_gil=False)(side, self.contents)
        return side


class Step(Generic[P, R]):
    def __init__(self, method: Callable[Concatenate[Any, P], R]) -> None:
        self._method = method

    def __get__(self, held: Held, owner: type) -> Callable[P, R]:
        """Later lookups find the call in the instance, and so do not come here."""
        call: Any = _PlainStep(self._method, held)
        vars(held)[self._method.__name__] = call
        return call  # type: ignore[no-any-return]


def step(method: Callable[Concatenate[Any, P], R]) -> Step[P, R]:
    """Mark a method of a `Held` that may be compiled. Of `self` it may use only `contents`.

    It may not allocate, and every call must have arguments of the same types.
    """
    return Step(method)


class _PlainStep:
    """Runs a step as plain Python, and puts compiled code in its own place once that pays."""

    def __init__(self, method: Callable[..., Any], held: Held) -> None:
        self._method, self._held = method, weakref.ref(held)
        self._variant: Variant | None = None
        self._arguments: tuple[Any, ...] = ()
        self._seconds_to_check = 0.0

    def __call__(self, *arguments: Any) -> Any:
        held = self._held()
        assert held is not None
        if self._variant is None:
            self._variant = variant_of(self._method, (held.contents, *arguments))
            self._arguments = arguments
        variant = self._variant
        if self._seconds_to_check <= 0:
            self._seconds_to_check = _SECONDS_BETWEEN_CHECKS
            # A service compiles on a thread of its own, for which no request should wait.
            if not compiler_lock.locked() and variant.should_compile((held.contents, *arguments)):
                return self.compile(held)(*arguments)
        result, seconds = variant.run_plain(held, *arguments)
        self._seconds_to_check -= seconds
        return result

    def compile(self, held: Held) -> Callable[..., Any]:
        assert self._variant is not None
        side = held._compiled_side
        entry = self._variant.entry((side, *self._arguments), releases_gil=False)
        call = vars(held)[self._method.__name__] = functools.partial(entry, side)
        return call
