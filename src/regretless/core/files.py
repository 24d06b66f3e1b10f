"""Writing a file so that a crash or a full disk leaves the old one or the new one, whole."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from regretless.core.errors import InputError, quoted

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where results that are slow to work out, and safe to lose, are kept. It may not exist."""
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or os.path.expanduser("~/.cache")) / "regretless"  # noqa: PTH111 (it never raises)


def is_stream(file: Path) -> bool:
    return file.is_fifo() or file.is_char_device()


def check_folder_of(path: PathLike) -> None:
    folder = Path(path).parent
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {quoted(str(folder))} does not exist.")


def check_destination(path: PathLike, check_name: Callable[[PathLike], None]) -> None:
    """Refuse, before any work is done, a path that `replacing` or `check_name` would refuse."""
    file = Path(path)
    try:
        if file.is_dir():
            raise InputError(f"{path}: is a folder. Name a file in it.")
        check_name(path)
        check_folder_of(path)
        if not is_stream(file) and not os.access(file.resolve().parent, os.W_OK):
            raise InputError(f"{path}: cannot write: Permission denied.")
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: PathLike, error: OSError) -> InputError:
    return InputError(f"{path}: cannot write: {error.strerror or error}.")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a draft that takes the place of `path` only if the block ends without an error.

    Nest several to write a set of files of which none appears unless all were drafted.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device must be written to, not replaced; a folder fails here.
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _drafting(Path(path).resolve()) as stream:
                yield stream
    except OSError as error:
        raise cannot_write(path, error) from None


@contextlib.contextmanager
def _drafting(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.draft")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
