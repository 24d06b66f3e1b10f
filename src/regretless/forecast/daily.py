"""The daily run: one state file, taken up where the last run left it."""

import contextlib
import dataclasses
import glob
import hashlib
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from regretless.core.errors import InputError
from regretless.core.files import PathLike, cannot_write, check_folder_of
from regretless.forecast.memory import Memory, StateFile, read_state
from regretless.forecast.options import Options
from regretless.forecast.rows import Rows
from regretless.tables import Table, folded

_LONGEST_WAIT = 600
_log = logging.getLogger(__name__)


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[StateFile | None]:
    """The state, or None before the first run. Other runs wait until the block ends."""
    import filelock  # It brings asyncio, which would slow every backtest's start.

    file = Path(path).resolve()
    check_folder_of(path)
    lock = filelock.FileLock(f"{file}.lock")
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            _log.info("Waiting for another run to finish with this state.")
            lock.acquire(timeout=_LONGEST_WAIT)
    except filelock.Timeout:
        raise InputError(f"{path}: another run has held it for {_LONGEST_WAIT} seconds.") from None
    except OSError as error:
        raise cannot_write(path, error) from None
    try:
        for abandoned in file.parent.glob(f".{glob.escape(file.name)}.????????.draft"):
            abandoned.unlink()
        yield read_state(path) if file.exists() else None
    finally:
        lock.release()


def continuing(given: Options, memory: Memory, path: PathLike) -> Options:
    """The state's options. Those given again must agree; a prior may name new experts too."""
    stored = dataclasses.asdict(memory.options)
    for name, value in dataclasses.asdict(given).items():
        if value is not None and not _agrees(name, value, stored[name], memory):
            started = (
                "without it" if stored[name] in (None, False) else f"with {_shown(stored[name])}"
            )
            raise InputError(
                f"{path}: --{name} {_shown(value)} contradicts this state, which was started "
                f"{started}. Leave it out, or replay the whole table with a new --state file."
            )
    return dataclasses.replace(memory.options, prior=given.prior or memory.options.prior)


def before_last_run(stored: StateFile | None, path: PathLike) -> Memory:
    if stored is None:
        raise InputError(f"{path}: there is no such state, and so no run to redo.")
    if stored.before is None:
        raise InputError(
            f"{path}: has had only its first run. To redo that, run the whole table with a new "
            "--state file."
        )
    return stored.before


def on_redoing(undone: Memory, redone: Memory) -> str:
    was, now = (int(memory.totals.levels["scored"].sum()) for memory in (undone, redone))
    note = "The last run was taken back, and this one stands in its place."
    if now < was:
        note += " It has fewer outcomes: if rows are missing, add them and --redo again."
    return note


def todays_choice(
    table: Table, memory: Memory, experts: list[str] | None, ignore: list[str] | None
) -> tuple[list[str] | None, list[str] | None]:
    """`experts` and `ignore` with what earlier runs chose, less the columns that have gone."""
    present = set(map(folded, table.columns))
    gone = {folded(name) for name in (*memory.experts, *(memory.ignored or ()))} - present

    def remaining(names: Iterable[str]) -> list[str]:
        return [name for name in names if folded(name) not in gone]

    if experts is not None:
        return remaining(experts), ignore
    if memory.ignored is None and ignore is None:
        return remaining(memory.experts), None
    return None, remaining([*(memory.ignored or ()), *(ignore or ())])


def table_digest(rows: Rows, experts: list[str]) -> str:
    """Recognises a table when it is given again."""
    digest = hashlib.sha256(repr(experts).encode())
    # Not `hash_rows`, whose values may change with Polars' version.
    for column in rows.index:
        if column.dtype.is_float():
            digest.update(np.ascontiguousarray(column.fill_nan(None).to_numpy()).data)
        else:
            digest.update(column.cast(pl.String).str.join("\0").item().encode())
    digest.update(rows.forecasts.data)
    return digest.hexdigest()


def _agrees(name: str, given: Any, stored: object, memory: Memory) -> bool:
    if name == "prior" and isinstance(stored, dict):
        weights = (
            given if isinstance(given, dict) else dict(zip(memory.experts, given, strict=False))
        )
        now, before = ({folded(k): v for k, v in each.items()} for each in (weights, stored))
        return before.items() <= now.items()
    if name == "loss" and memory.options.quantile is not None:
        return str(given).startswith("pinball")
    return stored is not None and folded(_shown(given)) == folded(_shown(stored))


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={weight:g}" for name, weight in value.items())
    if isinstance(value, list):
        return ",".join("" if item is None else str(item) for item in value)
    return str(value)
