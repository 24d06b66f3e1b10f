"""A table out as a folder of Parquet parts, which many machines can write at once."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from regretless.core.errors import InputError
from regretless.core.files import (
    PathLike,
    cannot_write,
    check_folder_of,
    draft_of,
    is_stream,
    remove_abandoned_drafts_in,
)

_PART = re.compile(r"part-[0-9]{5,}\.parquet")


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def check_parts_folder(path: PathLike) -> None:
    """Refuse a path that cannot become a folder of parts, or that holds anything else."""
    target = Path(path)
    if str(path) == "-" or is_stream(target) or target.suffix.lower() not in ("", ".parquet"):
        raise InputError(f"{path}: a cluster writes a folder of Parquet; name it like out.parquet.")
    check_folder_of(path)
    if target.is_dir() and not all(_PART.fullmatch(file.name) for file in target.iterdir()):
        raise InputError(f"{path}: holds other files than an earlier result. Name a new folder.")


@contextlib.contextmanager
def replacing_folder(path: PathLike) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block ends without an error."""
    target = Path(path).resolve()
    draft = draft_of(target)
    new, old = draft / "new", draft / "old"
    try:
        new.mkdir(parents=True)
        yield new
        remove_abandoned_drafts_in(new)  # Left by a worker that died.
        check_parts_folder(path)
        if os.path.lexists(target):
            target.rename(old)
        new.rename(target)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        if os.path.lexists(old) and not os.path.lexists(target):
            old.rename(target)
        shutil.rmtree(draft, ignore_errors=True)
