"""The Python side of a learner: its names and options, and saving it."""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from regretless.core.protocol import State
from regretless.core.specs import Spec
from regretless.core.state import learned_arrays, packed, restore

# Most scripts save nothing, and need not wait for these.
if TYPE_CHECKING:
    from regretless.core.files import PathLike
    from regretless.core.saving import Saved

S = TypeVar("S", bound=State)


class Learner(Generic[S]):
    """A handle on one learner. It is not safe to share between threads.

    A subclass's constructor takes the problem first (the actions, the arms, the domain) and then
    the options of its spec. It builds a fresh state and passes it here with those same arguments,
    as values that JSON can hold: they are all that is needed to build the learner again.
    """

    name: ClassVar[str]
    """Its name in a spec."""
    guarantee: ClassVar[str]
    """What is proven of it, and when, in a line."""

    def __init__(self, problem: Any, state: S, options: Mapping[str, Any]) -> None:
        self.state, self._buffer = packed(state)
        self._problem = problem
        self._options = {key: _plain(value) for key, value in options.items()}

    @property
    def spec(self) -> str:
        """The learner's name and the options that differ from their defaults."""
        parameters = inspect.signature(type(self)).parameters
        chosen = {k: v for k, v in self._options.items() if v != parameters[k].default}
        return str(Spec(self.name, (), chosen))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.spec}>"

    def save(self, path: "PathLike") -> None:
        """Write the learner to one file, for `regretless.load`. A crash leaves the old file."""
        from regretless.core.saving import write

        write(path, self._snapshot())

    def __reduce__(self) -> tuple[Any, ...]:
        # Copying field by field would detach the state from its buffer and compiled side.
        return type(self).resumed, (self._snapshot(),)

    @classmethod
    def resumed(cls, saved: "Saved") -> Self:
        build: Any = cls
        learner: Self = build(saved.details["problem"], **saved.details["options"])
        restore(learned_arrays(learner.state), saved.arrays)
        learner._resume_extras(saved.details["extras"], saved.arrays)
        return learner

    def _snapshot(self) -> "Saved":
        from regretless.core.saving import Saved

        extras, arrays = self._extras()
        details = {
            "learner": self.name,
            "problem": self._problem,
            "options": self._options,
            "extras": extras,
        }
        return Saved("learner", details, learned_arrays(self.state) | arrays)

    def _extras(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """What a kind of handle keeps beside the state, such as waiting tickets or a generator."""
        return {}, {}

    def _resume_extras(self, extras: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        """Take back what `_extras` gave."""


def _plain(value: Any) -> Any:
    if isinstance(value, Spec):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
