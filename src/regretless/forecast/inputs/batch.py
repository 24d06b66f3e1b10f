"""A table, or a part of one, that is read and ready to be forecast."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regretless.core.protocol import Indices, Vector
from regretless.core.sorting import numbered
from regretless.forecast.inputs.roles import POINT, Roles
from regretless.forecast.inputs.rows import Rows, read_rows
from regretless.tables import Table


class TimeError(Exception):
    """Rows whose times fit no schedule. `rows` are their places in the table."""

    def __init__(self, problem: str, *rows: int | None) -> None:
        super().__init__(problem)
        self.rows = rows


@dataclass(frozen=True)
class Batch:
    table: Table
    roles: Roles
    rows: Rows
    ragged: int
    """How often an expert was left out of a forecast for giving only some of its levels."""
    every_time: Vector | None = None
    """The distinct times of the whole table, if this is a part and a delay counts those times."""
    sample: Rows | None = None
    """Rows of other series, which teach the parts that all series share. Their `row` is null."""

    @contextlib.contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Turn a `TimeError` into a message that names the rows as the table's owner would."""
        try:
            yield
        except TimeError as error:
            rows = sorted(row for row in error.rows if row is not None)
            others = "".join(f"with {self.table.row_name(row)}, " for row in rows[:-1])
            last = rows[-1] if rows else None
            raise self.table.error(last, self.roles.options.time, f"{others}{error}") from None


def read_batch(table: Table, roles: Roles, every_time: Vector | None = None) -> Batch:
    rows = read_rows(table, roles)
    rows, ragged = _without_ragged(rows) if rows.present("level") else (rows, 0)
    return Batch(table, roles, rows, ragged, every_time)


def quantile_groups(rows: Rows) -> tuple[Indices, Indices]:
    """The rows that are quantiles, and for each a number that its other levels share."""
    places = np.flatnonzero(rows["level"] != POINT)
    forecast = rows.present("series", "horizon", "issued", "time")
    return places, numbered(rows.index[places], forecast)[0]


def _without_ragged(rows: Rows) -> tuple[Rows, int]:
    """Leave an expert out of each forecast for which it gave only some levels, and count those."""
    places, group = quantile_groups(rows)
    if not len(places):
        return rows, 0
    forecasts, sizes, ragged = rows.forecasts.copy(), np.bincount(group), 0
    for column in forecasts.T:
        given = np.bincount(group, ~np.isnan(column[places]))
        partial = (given > 0) & (given < sizes)
        column[places[partial[group]]] = math.nan
        ragged += int(partial.sum())
    return Rows(rows.index, forecasts), ragged
