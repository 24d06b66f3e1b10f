"""A table too large to hold, read in pieces that mean just what they would mean together."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from regretless.core.errors import InputError
from regretless.core.protocol import Vector
from regretless.forecast.issuing import fresh_blend
from regretless.forecast.job import Job, prepare
from regretless.forecast.options import Options
from regretless.forecast.roles import Roles, assign_roles
from regretless.forecast.rows import as_floats, sort_of_time
from regretless.forecast.schedule import limits_in_steps
from regretless.tables import (
    Dataset,
    Kind,
    ReadOptions,
    Table,
    kind_of,
    typed_table,
    with_outcomes_in,
)

BATCH_CELLS = 6_000_000
_LEAST_ROWS = 1_000
_TEXT = (pl.String, pl.Categorical, pl.Enum)


class NeedsAllRows(Exception):
    """The table or an option cannot be taken in pieces. The text completes "because …"."""


@dataclass(frozen=True)
class Survey:
    """What the first rows settle for every piece."""

    source: str
    reading: ReadOptions
    kinds: dict[str, Kind]
    notes: list[str]
    roles: Roles
    sorts_of_time: dict[str, str]
    every_time: Vector | None
    """The table's distinct times, if a delay after the issue time is counted in them."""

    def job(self, cells: pl.DataFrame, row_numbers: Sequence[int] | pl.Series) -> Job:
        named = pl.DataFrame(dict(zip(self.kinds, cells, strict=True)))
        table = Table(named, self.kinds, self.source, [], self.reading, row_numbers=row_numbers)
        job = prepare(table, self.roles)
        if _sorts_of_time(table, self.roles.options) != self.sorts_of_time:
            raise NeedsAllRows("its times are not all of one sort")
        if self.every_time is None:
            return job
        limits = limits_in_steps(job.rows["issued"], int(job.options.delay or 0), self.every_time)
        return dataclasses.replace(job, rows=job.rows.with_columns(limit=pl.Series(limits)))

    def as_stored(self, columns: list[str], dataset: Dataset) -> list[str]:
        """Names as the files have them, with any stray spaces."""
        stored = dict(zip(self.kinds, dataset.schema, strict=True))
        return [stored[name] for name in columns]


def batch_rows(dataset: Dataset) -> int:
    return max(BATCH_CELLS // max(len(dataset.schema), 1), _LEAST_ROWS)


def survey(
    dataset: Dataset,
    options: Options,
    reading: ReadOptions,
    experts: list[str] | None,
    ignore: list[str] | None,
) -> Survey:
    if not all(name.strip() for name in dataset.schema):
        raise NeedsAllRows("a column has no name")
    first = dataset.piece(0, batch_rows(dataset)).read()
    head = typed_table(first.get_columns(), dataset.source, reading)
    head = with_outcomes_in(head, options.target)
    _look_ahead_for_late_starters(head, dataset)
    roles = assign_roles(head, options, experts, ignore)
    fresh_blend(roles.options, roles.experts)  # A wrong rule is refused before the work starts.
    _check_splits(head, roles)
    sorts = _sorts_of_time(head, roles.options)
    times = _every_time(head, dataset, roles.options)
    return Survey(dataset.source, reading, head.kinds, head.notes, roles, sorts, times)


def _every_time(head: Table, dataset: Dataset, options: Options) -> Vector | None:
    if not (options.issued and options.time and options.delay) or isinstance(options.delay, str):
        return None
    stored = next(name for name in dataset.schema if name.strip() == options.time)
    step = batch_rows(dataset)
    distinct = pl.concat(
        dataset.piece(start, step).read([stored]).unique()
        for start in range(0, dataset.height, step)
    )
    cells = distinct.drop_nulls().unique().rename(str.strip)
    times = Table(cells, {options.time: "time"}, head.source, [], head.options)
    try:
        return as_floats(times.times(options.time)).unique().sort().to_numpy()
    except InputError:
        raise NeedsAllRows(f"a cell of {options.time!r} is no time") from None


def _look_ahead_for_late_starters(head: Table, dataset: Dataset) -> None:
    """A column that is empty at first takes its kind from the first batch in which it is not."""
    names, step = dict(zip(dataset.schema, head.columns, strict=True)), head.height
    for start in range(step, dataset.height, step):
        if not (empty := [stored for stored, name in names.items() if head.kinds[name] == "empty"]):
            return
        for cells in dataset.piece(start, step).read(empty):
            head.kinds[names[cells.name]] = kind_of(cells, head.options)


def _check_splits(head: Table, roles: Roles) -> None:
    options = roles.options
    numbers = [options.target, options.quantile]
    numbers += [column for level in roles.columns.values() for column in level.values()]
    # One piece might show a decimal mark, or the order of day and month, and another not.
    for name in filter(None, numbers):
        if head.cells[name].dtype in _TEXT:
            raise NeedsAllRows(f"column {name!r} holds its numbers as text")
    for name in filter(None, (options.time, options.issued)):
        cells = head.cells[name]
        if cells.dtype in _TEXT and not cells.cast(pl.String).str.contains("^[0-9]{4}-").all():
            raise NeedsAllRows(f"column {name!r} holds its times as text, and not year first")
    dates = [name for name in roles.left_out if head.kinds[name] == "time"]
    if options.time is None and set(dates) - set(roles.ignored or ()):
        raise NeedsAllRows("several columns hold dates, and --time names none")


def _sorts_of_time(table: Table, options: Options) -> dict[str, str]:
    columns = filter(None, (options.time, options.issued))
    return {name: sort_of_time(table.times(name)) for name in columns}
