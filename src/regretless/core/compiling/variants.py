"""One function for one signature: plain Python at first, and compiled once that pays.

Code is compiled when the time that it has run as plain Python, with the time that the work ahead
would take, reaches the cost of compiling. Work of unknown length then takes at most about twice
as long as the better way would have, and work of known length hardly any longer.
"""

import atexit
import functools
import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from regretless.core.compiling import costs
from regretless.core.compiling.kernels import is_ours
from regretless.core.compiling.signatures import Signature, classes_in, signature_of
from regretless.core.errors import InputError, quoted

if TYPE_CHECKING:
    from regretless.core.compiling.cache import Folder

compiler_lock = threading.Lock()
_variants: dict[tuple[Any, Signature], "Variant"] = {}


def forced() -> bool | None:
    """Whether the environment says to compile always or never; None if it leaves that to us."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0"):
        return False
    chosen = os.environ.get("REGRETLESS_COMPILE", "").strip()
    if chosen not in ("", "0", "1"):
        raise InputError(
            f"REGRETLESS_COMPILE must be 1 (always) or 0 (never), not {quoted(chosen)}."
        )
    return chosen == "1" if chosen else None


def variant_of(function: Callable[..., Any], arguments: tuple[Any, ...]) -> "Variant":
    key = function, signature_of(arguments)
    return _variants.get(key) or _variants.setdefault(key, Variant(*key))


class Variant:
    all_plain_seconds = 0.0
    """Of every variant in this process. Together they pay for starting numba."""

    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self._function, self._signature = function, signature
        self._is_ours = all(map(is_ours, [function, *classes_in(signature)]))
        self._quietly = np.errstate(all="ignore")(function)
        self._entry: Callable[..., Any] | None = None
        self.plain_seconds = 0.0

    def run_plain(self, *arguments: Any) -> tuple[Any, float]:
        """The result, and the seconds that it took."""
        # This thread's own time, which neither other threads nor a busy machine inflate.
        start = time.thread_time()
        try:
            result = self._quietly(*arguments)
        except (ArithmeticError, ValueError) as error:
            if not self._is_ours:
                raise
            raise InputError(
                f"The learner holds impossible numbers ({error}). If it came from a file, that "
                "file is damaged."
            ) from error
        seconds = time.thread_time() - start
        self.plain_seconds += seconds
        Variant.all_plain_seconds += seconds
        return result, seconds

    def should_compile(
        self, arguments: tuple[Any, ...], seconds_ahead: float | None = None
    ) -> bool:
        """`seconds_ahead` is how long the rest of the work would take as plain Python, if known."""
        if (choice := forced()) is not None:
            return choice
        # A user writes a NamedTuple in order to have it compiled.
        if self._entry is not None or not self._is_ours:
            return True
        if seconds_ahead is None:
            seconds_ahead = costs.least_plain_seconds(arguments)
        gain = self._gain(seconds_ahead)
        if gain <= 0:
            return False
        return gain + self._lost_earlier >= self._cost or self._folder.holds_code()

    def entry(self, arguments: tuple[Any, ...], *, releases_gil: bool) -> Callable[..., Any]:
        """The compiled code: quick to call, and safe only with arguments of these very types."""
        if self._entry is None:
            with compiler_lock:
                self._entry = self._entry or self._compiled(arguments, releases_gil)
        return self._entry

    def _gain(self, seconds_ahead: float) -> float:
        """The seconds that code from the cache would save, after its share of starting numba."""
        own, everyone = self.plain_seconds + seconds_ahead, self.all_plain_seconds + seconds_ahead
        return own * (1.0 - costs.starting_numba() / max(everyone, 1e-9)) - costs.loading()

    @functools.cached_property
    def _cost(self) -> float:
        return costs.compiling(self._function, classes_in(self._signature))

    @functools.cached_property
    def _folder(self) -> "Folder":
        from regretless.core.compiling.cache import Folder  # Small jobs never get this far.

        return Folder(self._function, self._signature)

    @functools.cached_property
    def _lost_earlier(self) -> float:
        """Counting it gets a job compiled that is run every day, though no one run would pay."""
        atexit.register(self._record_loss)
        return self._folder.lost_seconds()

    def _record_loss(self) -> None:
        if self._entry is None and (lost := self._gain(0.0)) > 0:
            self._folder.add_lost_seconds(lost)

    def _compiled(self, arguments: tuple[Any, ...], releases_gil: bool) -> Callable[..., Any]:
        from regretless.core.compiling.notice import saying_so

        with saying_so():
            from regretless.core.numba_bridge.entries import entry_point

            build = functools.partial(entry_point, self._function, arguments, releases_gil)
            # A user's class can change or vanish without our knowing, so it is never cached.
            return self._folder.load_or_build(build) if self._is_ours else build(None)
