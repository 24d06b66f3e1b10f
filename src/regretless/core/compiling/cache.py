"""The disk cache of compiled code: a folder for each function and signature.

numba's own cache is unsafe for a generic function. Processes that add different signatures at once
can be served each other's code, and an edit to a callee goes unnoticed. So each folder is named
after a hash of the signature and of every source behind it.
"""

import contextlib
import functools
import hashlib
import importlib.util
import logging
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from regretless.core.compiling.signatures import Signature, classes_in
from regretless.core.files import cache_folder

R = TypeVar("R")

_log = logging.getLogger(__name__)
_SOURCE_ROOT = Path(__file__).parents[3]
_OUR_IMPORT = re.compile(rb"^from (regretless[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_BRIDGE = "regretless.core.numba_bridge"
"""It shapes all compiled code, and no kernel imports it."""
_LOST_SECONDS = "lost-seconds.txt"


class Folder:
    """The cache is only a convenience, so nothing fails if it is damaged, unwritable or full."""

    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        name = f"{function.__name__}_{_fingerprint(function, signature)}"
        self._path = cache_folder() / "compiled" / name

    def holds_code(self) -> bool:
        with contextlib.suppress(OSError):
            return any(self._path.glob("*/*.nb?"))
        return False

    def load_or_build(self, build: Callable[[Path | None], R]) -> R:
        """Files that fail are thrown away. An error in the code itself is raised at the end."""
        for _ in range(2 if self.holds_code() else 1):
            try:
                return build(self._path)
            except Exception:
                _log.debug("cannot use the compile cache", exc_info=True)
                shutil.rmtree(self._path, ignore_errors=True)
        return build(None)

    def lost_seconds(self) -> float:
        """The time that earlier processes would have saved, had the code been here."""
        with contextlib.suppress(OSError, ValueError):
            return sum(map(float, (self._path / _LOST_SECONDS).read_text().split()))
        return 0.0

    def add_lost_seconds(self, seconds: float) -> None:
        with contextlib.suppress(OSError):
            self._path.mkdir(parents=True, exist_ok=True)
            with (self._path / _LOST_SECONDS).open("a") as file:
                file.write(f"{seconds:.3f}\n")


def _fingerprint(function: Callable[..., Any], signature: Signature) -> str:
    """A hash of the signature, of the modules behind it, and of all of ours that they import."""
    waiting = [_BRIDGE, *(owner.__module__ for owner in (function, *classes_in(signature)))]
    sources: dict[str, bytes] = {}
    while waiting:
        if (module := waiting.pop()) not in sources:
            sources[module] = _source(module)
            waiting += _imported(sources[module])
    described = f"{_installation()} {function.__qualname__} {signature}".encode()
    everything = b"\0".join([described, *(sources[module] for module in sorted(sources))])
    return hashlib.sha256(everything).hexdigest()[:20]


@functools.cache
def _installation() -> str:
    """It changes when either package is installed again, which makes numba compile again."""
    numba = importlib.util.find_spec("numba")
    files = [Path(__file__), *([Path(numba.origin)] if numba and numba.origin else [])]
    return f"{sys.version} {[(str(file), file.stat().st_mtime) for file in files]}"


def _imported(source: bytes) -> Iterator[str]:
    """The modules of ours that a source imports, or imports from."""
    for origin, names in _OUR_IMPORT.findall(source):
        module = origin.decode()
        for name in re.findall(r"\w+", names.decode()):
            inner = f"{module}.{name}"
            yield inner if _source(inner) else module


@functools.cache
def _source(module: str) -> bytes:
    """A module's text, empty if there is no such module; for a package, that of all its modules."""
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    files = sorted(path.glob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
    return b"\n".join(file.read_bytes() for file in files if file.is_file())
