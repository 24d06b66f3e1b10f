"""One day's run: load the state, match the table with it, advance, write, and save."""

import contextlib
import dataclasses
import functools
import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

import filelock
import numpy as np
import polars as pl

from regretless.core.errors import InputError, listed
from regretless.core.figures import counted
from regretless.core.files import PathLike, cannot_write, check_folder_of, remove_abandoned_drafts
from regretless.forecast.engine.issue import Hold
from regretless.forecast.engine.state import advance, start, totals_of
from regretless.forecast.inputs.batch import Batch, read_batch
from regretless.forecast.inputs.roles import assign_roles
from regretless.forecast.inputs.rows import Rows, sort_of_time
from regretless.forecast.inputs.sources import Source, open_source
from regretless.forecast.options import Options, RunOptions
from regretless.forecast.output.columns import Columns
from regretless.forecast.output.run import Run
from regretless.forecast.runners.backtest import write
from regretless.forecast.runners.daily.matching import match
from regretless.forecast.runners.daily.memory import Memory, recent_rows, without_expired
from regretless.forecast.runners.daily.options import continuing, todays_choice
from regretless.forecast.runners.daily.state_file import StateFile, read_state, write_state
from regretless.forecast.runners.daily.warnings import on_todays_rows
from regretless.tables import nixtla

_LONGEST_WAIT = 600
_log = logging.getLogger(__name__)


def daily_run(
    source: Source, options: Options, how: RunOptions, path: PathLike, keep_weights: bool
) -> Run:
    with _opened(path) as stored:
        memory = _before_last_run(stored, path) if how.redo else stored.after if stored else None
        batch = _read(source, options, how, memory)
        digest = _table_digest(batch.rows, batch.roles.experts)
        is_repeat = stored is not None and stored.table_digest == digest
        before = stored.before if stored and is_repeat else memory
        run, after = _carry_on(batch, before, how, keep_weights)
        if is_repeat:
            run.notes.append("This table was the last run's, which is repeated; the state stays.")
        elif stored and how.redo:
            run.notes.append(_on_redoing(stored.after, after))
        elif stored is None:
            run.notes.append(f"Started a new state in {path}.")
        # The state comes last, so that a run that dies before it can be repeated.
        write(run, how)
        if not is_repeat:
            write_state(path, StateFile(before, digest, after))
        return run


def _read(source: Source, options: Options, how: RunOptions, memory: Memory | None) -> Batch:
    options = continuing(options, memory.state, str(how.state)) if memory else options
    table, options, _ = open_source(source, options)
    if memory is not None:
        experts, ignore = todays_choice(table, memory, how.experts, how.ignore)
        return read_batch(
            table, assign_roles(table, options, experts, ignore, memory.state.experts)
        )
    if options.target is None and not nixtla.is_cross_validation(table):
        raise InputError(
            f"{how.state}: there is no such state yet. To start one, name the outcomes "
            "with --target."
        )
    return read_batch(table, assign_roles(table, options, how.experts, how.ignore))


def _carry_on(
    batch: Batch, memory: Memory | None, how: RunOptions, keep_weights: bool
) -> tuple[Run, Memory]:
    """Forecast the rows that `memory` has not seen, and learn the outcomes that it waits for."""
    table, roles, notes = batch.table, batch.roles, []
    options, experts = roles.options, roles.experts
    if options.time is None:
        raise InputError("--state matches rows by their time; name that column with --time.")
    times = sort_of_time(table.times(options.time))
    if memory is not None and memory.sort_of_time != times:
        raise table.error(None, options.time, f"holds {times}; the state has {memory.sort_of_time}")
    if memory is not None and memory.state.experts != experts:
        notes.append(f"New experts: {listed(experts[len(memory.state.experts) :])}.")
        memory = memory.with_experts(experts, options)
    state = memory.state if memory else start(options, experts)
    with batch.naming_rows():
        matched = match(batch.rows, memory, options, table)
    state = dataclasses.replace(state, options=options, held=matched.held)
    new = dataclasses.replace(batch, rows=matched.new)
    state, issued = advance(state, new, Hold.UNLEARNED, keep_weights=keep_weights)
    state, counts = without_expired(state, issued, len(matched.held or ()), how.expire)

    if counts["late"] and not state.unproven:
        state = dataclasses.replace(state, unproven="some outcomes arrived after the next forecast")
    if behind := counts.pop("behind"):
        notes.append(
            f"{counted(behind, 'row')} came after later rows of other series, and so may use "
            "shared weights that have seen later outcomes."
        )
    if memory is not None:
        notes += on_todays_rows(issued.rows, memory, table)
    ignored = roles.ignored
    if ignored is not None and memory is not None:
        ignored = sorted({*ignored, *(memory.ignored or ())} - set(experts))
    run = Run(
        roles,
        table.notes,
        functools.partial(totals_of, state),
        how.switches,
        Columns(batch, issued, is_daily=True),
        has_every_row=memory is None,
        daily=matched.counts | counts,
        notes=[*notes, *matched.notes],
    )
    return run, Memory(state, ignored, times, recent_rows(issued.rows, memory, options))


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[StateFile | None]:
    """The state, or None before the first run. Other runs wait until the block ends."""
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
        remove_abandoned_drafts(file)
        yield read_state(path) if file.exists() else None
    finally:
        lock.release()


def _before_last_run(stored: StateFile | None, path: PathLike) -> Memory:
    if stored is None:
        raise InputError(f"{path}: there is no such state, and so no run to redo.")
    if stored.before is None:
        raise InputError(
            f"{path}: has had only its first run. To redo that, run the whole table with a new "
            "--state file."
        )
    return stored.before


def _on_redoing(undone: Memory, redone: Memory) -> str:
    was, now = (each.losses.levels["scored"].sum() for each in (undone, redone))
    note = "The last run was taken back, and this one stands in its place."
    if float(now) < float(was):
        note += " It has fewer outcomes: if rows are missing, add them and --redo again."
    return note


def _table_digest(rows: Rows, experts: list[str]) -> str:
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
