"""Saying that a long compile is at work, so that nobody takes it for a hang."""

import contextlib
import logging
import threading
from collections.abc import Iterator

_log = logging.getLogger(__name__)
_QUIET_SECONDS, _SECONDS_A_LINE = 3.0, 10.0


@contextlib.contextmanager
def saying_so() -> Iterator[None]:
    """It is logged as a warning, which is the least that Python shows by default."""
    done = threading.Event()

    def speak() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        _log.warning("Compiling for speed. It can take half a minute, the first time only.")
        while not done.wait(_SECONDS_A_LINE):
            _log.warning("Still compiling.")

    threading.Thread(target=speak, daemon=True).start()
    try:
        yield
    finally:
        done.set()
