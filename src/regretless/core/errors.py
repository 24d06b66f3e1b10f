"""The one error that bad input raises, and the wording that its messages share."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12
_LONGEST_SHOWN = 60


class InputError(ValueError):
    """What was passed in cannot be used; the message says why. Nothing was changed.

    >>> import regretless as rl
    >>> try:
    ...     rl.Combiner(["gam", "gam"])
    ... except rl.InputError as error:
    ...     print(error)
    The names of experts must differ; repeated: 'gam'.
    """


class CompileError(Exception):
    """numba refused some code, which happens only to a user's own."""


def quoted(value: object) -> str:
    """A user's value, short enough for a message and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def listed(names: Iterable[object]) -> str:
    """Names for a message; a long list ends with a count."""
    every = list(names)
    shown = ", ".join(quoted(name) for name in every[:_MOST_LISTED])
    hidden = len(every) - _MOST_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence after "unknown name": the near names, or else all of them."""
    every = list(known)
    near = difflib.get_close_matches(name[:_LONGEST_SHOWN], every)
    return f"Did you mean {listed(near)}?" if near else f"Choose from {listed(every)}."
