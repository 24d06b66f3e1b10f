"""A table's rows as the engine needs them: numbers, checked, with the columns that place them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from regretless.core.protocol import Vector
from regretless.experts.context import context_value
from regretless.forecast.inputs.roles import POINT, Roles
from regretless.forecast.options import Options
from regretless.losses.kernels import LARGEST_VALUE, PERCENTAGE, refuses_forecast, refuses_outcome
from regretless.losses.named import Loss, parse_loss, pinball
from regretless.tables import Table
from regretless.tables.blocks import over_blocks

TRACK = ("series", "horizon", "level")
"""A track is one sequence of forecasts: those for one series, horizon and quantile level."""
LABEL_SEPARATOR = " / "


@dataclass(frozen=True)
class Rows:
    index: pl.DataFrame
    """`row` (its place in the table), `time` and `outcome`; and where they apply, the `TRACK`
    columns, `issued`, and the local `clock` and `issued_clock`. Dates are microseconds."""
    forecasts: Vector

    def __len__(self) -> int:
        return self.index.height

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.index[column].to_numpy()

    def present(self, *columns: str) -> list[str]:
        return [column for column in columns if column in self.index.columns]

    def take(self, places: NDArray[Any]) -> "Rows":
        taken = np.empty((len(places), self.forecasts.shape[1]))
        # With any other mode, NumPy would fill a buffer first.
        over_blocks(
            len(places), lambda rows: self.forecasts.take(places[rows], 0, taken[rows], "clip")
        )
        return Rows(self.index[places], taken)

    def context(self) -> Vector:
        columns = self.index.select(pl.col("^context [0-9]+$"))
        return (
            columns.to_numpy(order="c", writable=True)
            if columns.width
            else np.empty((len(self), 0))
        )

    def followed_by(self, later: "Rows") -> "Rows":
        index = pl.concat([self.index, later.index], how="diagonal")
        return Rows(index, np.concatenate([self.forecasts, later.forecasts]))

    def with_columns(self, **columns: Any) -> "Rows":
        return Rows(self.index.with_columns(**columns), self.forecasts)


def is_headline(level: float, options: Options) -> bool:
    """A Nixtla table's interval columns are in other units of loss than its point forecasts."""
    return level == POINT or options.quantile is not None


def headline_rows(rows: Rows, options: Options) -> Any:
    """An index of the rows whose level `is_headline`."""
    is_mixed = rows.present("level") and options.quantile is None
    return rows["level"] == POINT if is_mixed else slice(None)


def loss_at(level: float, options: Options) -> Loss:
    return parse_loss(options.loss or "square") if level == POINT else pinball(level)


def read_rows(table: Table, roles: Roles) -> Rows:
    """One row for each row of the table and level in `roles`. Experts it lacks are asleep."""
    index = _index(table, roles.options)
    parts = [_at_level(index, table, roles, level) for level in roles.columns]
    if len(parts) == 1:
        return parts[0]
    levels = [
        part.index.with_columns(level=pl.lit(level, pl.Float64))
        for level, part in zip(roles.columns, parts, strict=True)
    ]
    return Rows(
        pl.concat(levels, how="diagonal"), np.concatenate([part.forecasts for part in parts])
    )


def _at_level(index: pl.DataFrame, table: Table, roles: Roles, level: float) -> Rows:
    """A forecast too large to compute with sleeps, and is marked in the column `wild`."""
    columns, experts, loss = roles.columns[level], roles.experts, loss_at(level, roles.options)
    values = table.matrix([columns[name] for name in experts if name in columns])
    if values.shape[1] < len(experts):
        given, values = values, np.full((table.height, len(experts)), math.nan)
        values[:, [name in columns for name in experts]] = given
    if refuses_forecast(loss.kind, _extremes(values)).any():
        is_huge = np.abs(values) > LARGEST_VALUE
        values[is_huge] = math.nan
        index = index.with_columns(
            wild=np.where(is_huge.any(axis=1), is_huge.argmax(axis=1) + 1.0, 0.0)
        )
        for row, place in np.argwhere(refuses_forecast(loss.kind, values))[:1]:
            raise table.error(int(row), columns[experts[place]], loss.objection(values[row, place]))
    return Rows(index, values)


def _extremes(values: Vector) -> Vector:
    """The least and greatest of each block, with 0 among them."""

    def of(rows: slice) -> list[float]:
        return [end.reduce(values[rows], axis=None, initial=0.0) for end in (np.fmin, np.fmax)]

    return np.array(over_blocks(len(values), of))


def _index(table: Table, options: Options) -> pl.DataFrame:
    index = pl.DataFrame(
        {"row": pl.int_range(table.height, eager=True), "outcome": _outcomes(table, options)}
    )
    if options.series:
        index = index.with_columns(series=labels_of(table, options.series))
    if options.horizon is not None:
        index = index.with_columns(horizon=labels_of(table, [options.horizon]))
    if options.quantile is not None:
        index = index.with_columns(level=_levels(table, options.quantile))
    for place, column in enumerate(options.context or ()):
        index = index.with_columns(_context(table, column).alias(f"context {place}"))
    if options.time is None:
        position = pl.int_range(pl.len()).cast(pl.Float64)
        track = [column for column in TRACK if column in index.columns]
        if options.quantile is not None:
            _refuse_uneven_levels(table, index, track)
        return index.with_columns(time=position.over(track) if track else position)

    times = table.times(options.time)
    index = index.with_columns(time=as_floats(times))
    if options.issued is not None:
        issued = table.times(options.issued)
        if sort_of_time(issued) != sort_of_time(times):
            problem = f"holds {sort_of_time(issued)}, but --time holds {sort_of_time(times)}"
            raise table.error(None, options.issued, problem)
        index = index.with_columns(issued=as_floats(issued))
    if isinstance(options.delay, str) or isinstance(options.block, str):
        if not times.dtype.is_temporal():
            raise table.error(None, options.time, "holds numbers, so count rows, not a duration")
        index = index.with_columns(clock=as_floats(table.clock_times(options.time)))
        if options.issued is not None:
            index = index.with_columns(issued_clock=as_floats(table.clock_times(options.issued)))
    return index


def _refuse_uneven_levels(table: Table, index: pl.DataFrame, track: list[str]) -> None:
    """Without times, the n-th row of each level is taken to belong to one forecast."""
    sizes = index.group_by(track).len()
    if sizes.drop("level").n_unique() > sizes.select(pl.lit(0), *track[:-1]).n_unique():
        problem = "the levels have unequal numbers of rows; say with --time which belong together"
        raise table.error(None, None, problem)


def _outcomes(table: Table, options: Options) -> Vector:
    target, loss = str(options.target), loss_at(POINT, options)
    outcomes = table.numbers(target)
    # Only percentage loss refuses a value that lies between two which it accepts.
    suspects = outcomes if loss.kind == PERCENTAGE else _extremes(outcomes)
    if refuses_outcome(loss.kind, suspects).any():
        refused = np.flatnonzero(refuses_outcome(loss.kind, outcomes))
        raise table.error(int(refused[0]), target, loss.objection(outcomes[refused[0]]))
    low, high = options.limits
    if options.range and (outside := np.flatnonzero((outcomes < low) | (outcomes > high))).size:
        problem = f"{outcomes[outside[0]]:g} is outside --range {low:g},{high:g}"
        raise table.error(int(outside[0]), target, problem)
    return outcomes.copy()  # Scores may be read after the caller has changed the input.


def _levels(table: Table, column: str) -> Vector:
    levels = table.numbers(column).round(10)
    if (wrong := np.flatnonzero(~((levels > 0) & (levels < 1)))).size:
        found = "an empty cell" if math.isnan(levels[wrong[0]]) else f"{levels[wrong[0]]:g}"
        raise table.error(int(wrong[0]), column, f"a level lies between 0 and 1, unlike {found}")
    return levels


def _context(table: Table, column: str) -> pl.Series:
    if table.kind(column) == "number":
        return pl.Series(table.numbers(column)).clip(-LARGEST_VALUE, LARGEST_VALUE)
    text = table.cells[column].cast(pl.String)
    numbers = {cell: context_value(cell) for cell in text.drop_nulls().unique()}
    return text.replace_strict(numbers, default=math.nan, return_dtype=pl.Float64).fill_null(
        math.nan
    )


def labels_of(table: Table, columns: list[str]) -> pl.Series:
    labels = [table.labels(column) for column in columns]
    if len(labels) == 1:
        return labels[0].cast(pl.String) if labels[0].dtype.is_float() else labels[0]
    # Doubling the slash keeps ("a / b", "c") apart from ("a", "b / c").
    parts = [pl.lit(part).cast(pl.String).str.replace_all("/", "//") for part in labels]
    return pl.select(pl.concat_str(parts, separator=LABEL_SEPARATOR)).to_series()


def as_floats(times: pl.Series) -> pl.Series:
    return times.to_physical().cast(pl.Float64)


def sort_of_time(times: pl.Series) -> str:
    if not times.dtype.is_temporal():
        return "numbers"
    return "times with a UTC offset" if getattr(times.dtype, "time_zone", None) else "local times"
