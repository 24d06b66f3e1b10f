"""A user's table, read a column at a time as numbers, times or ids."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from regretless.core.errors import InputError, listed, quoted, suggestion
from regretless.tables import conversion
from regretless.tables.blocks import in_cache, over_blocks
from regretless.tables.options import NO_OPTIONS, ReadOptions
from regretless.tables.parse.cells import CellError, first_true, sample, without_missing
from regretless.tables.parse.columns import LEADING_ZERO, Kind, folded, is_clock, kind_of
from regretless.tables.parse.numbers import decimal_votes, look_like_numbers, read_numbers
from regretless.tables.parse.times import Times, all_midnight, read_times, read_times_of_day

_NAIVE = pl.Datetime("us", None)
_CODE = rf"{LEADING_ZERO}|^[0-9]{{16,}}$"  # Digits that a float would not keep.
_PERIOD = r"^[\p{L}0-9]+[^\p{L}0-9]?[\p{L}0-9]*$"  # 2024-03, 1968Q4: clearer than a first day.


@dataclasses.dataclass(frozen=True)
class Sheet:
    """What a table keeps of the text file or worksheet that it came from."""

    lines: NDArray[np.int64]  # The number that an editor shows beside each row.
    point_is_usual: bool  # False where 1.234 may well be a thousand and more.
    original_text: Callable[[str], pl.Series]  # A column that was read as floats, as text again.


@dataclasses.dataclass(eq=False)
class Table:
    """Made by `read_table` and `as_table`. Methods take any name that `find` does."""

    cells: pl.DataFrame
    kinds: dict[str, Kind]
    source: str
    notes: list[str]
    options: ReadOptions = NO_OPTIONS
    sheet: Sheet | None = None
    original: Any = None  # The frame or array that was passed in.
    row_numbers: Sequence[int] | pl.Series | None = None  # In the table of which this is a slice.

    def __post_init__(self) -> None:
        self._numbers: dict[str, pl.Series] = {}
        self._times: dict[str, Times] = {}
        self._labels: dict[str, pl.Series] = {}

    @property
    def height(self) -> int:
        return self.cells.height

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @property
    def frame(self) -> pl.DataFrame:
        """Every column, fit to be written out. Those that were read as ids stay as typed."""
        if self.sheet is None:
            return self.cells
        return pl.DataFrame([self._normalised(name).alias(name) for name in self.kinds])

    def find(self, name: str) -> str:
        """The column of that name, or else the one that differs only in case and spaces."""
        name = str(name)
        if name in self.kinds:
            return name
        matches = [column for column in self.kinds if folded(column) == folded(name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise self.error(None, None, f"{quoted(name)} could be any of {listed(matches)}")
        raise self.error(None, None, f"no column {quoted(name)}. {suggestion(name, self.kinds)}")

    def kind(self, column: str) -> Kind:
        return self.kinds[self.find(column)]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where missing. The array may be a read-only view of the input."""
        return self._read_numbers(self.find(column)).to_numpy()

    def matrix(self, columns: Sequence[str]) -> NDArray[np.float64]:
        """The numbers of several columns, with a row's values side by side in memory."""
        matrix = np.empty((self.height, len(columns)))
        values = [self.numbers(column) for column in columns]

        def fill(block: slice) -> None:
            for rows in in_cache(block):
                for position, column in enumerate(values):
                    matrix[rows, position] = column[rows]

        over_blocks(self.height, fill)
        return matrix

    def times(self, column: str) -> pl.Series:
        """Datetimes in microseconds (in UTC, if they have offsets or a zone), or numbers."""
        return self._with_time_of_day(self.find(column)).instants

    def clock_times(self, column: str) -> pl.Series:
        """The same times as the local clock showed them, with no zone."""
        return self._with_time_of_day(self.find(column)).clock

    def labels(self, column: str) -> pl.Series:
        """Ids: the text as typed in a text file or worksheet, else the column as it is."""
        name = self.find(column)
        if name not in self._labels:
            cells = self.cells[name]
            if self.sheet and cells.dtype != pl.String:
                cells = self.sheet.original_text(name).alias(name)
            if cells.dtype.is_nested() or cells.dtype == pl.Object:
                raise self.error(None, name, f"holds {cells.dtype.base_type()} values, not ids")
            empty = (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()
            if cells.dtype == pl.String:
                empty |= cells == ""
            if (row := first_true(empty)) is not None:
                raise self._cell_error(row, name, "the id is empty")
            self._labels[name] = cells
        return self._labels[name]

    def row_name(self, row: int) -> str:
        """The row at a position, numbered as the user would look it up."""
        numbers = self.sheet.lines if self.sheet else self.row_numbers
        return f"row {row if numbers is None else numbers[row]}"

    def error(self, row: int | None, column: str | None, problem: str) -> InputError:
        """An error that names the file, and the row and column if given."""
        place = self.source
        if row is not None:
            place += f", {self.row_name(row)}"
        if column is not None:
            place += f", column {quoted(column)}"
        return InputError(f"{place}: {problem}{'' if problem.endswith(('.', '?')) else '.'}")

    def with_column(self, name: str, values: Any) -> "Table":
        """This table with one more column. A pandas Series is matched by its index."""
        if name in self.kinds:
            raise self.error(None, None, f"already has a column {quoted(name)}")
        cells = conversion.column(name, conversion.aligned(name, values, self.original))
        if len(cells) != self.height:
            raise self.error(
                None, None, f"has {self.height:,} rows, but {quoted(name)} has {len(cells):,}"
            )
        return dataclasses.replace(
            self,
            cells=self.cells.hstack([cells]),
            kinds={**self.kinds, name: kind_of(cells, self.options)},
            notes=list(self.notes),
        )

    def like_input(self, result: pl.Series | pl.DataFrame) -> Any:
        """A result as NumPy or pandas if the input was; otherwise as it is."""
        return conversion.like_original(self.original, result)

    @contextlib.contextmanager
    def _locating_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self._cell_error(error.row, name, error.problem) from None

    def _cell_error(self, row: int | None, name: str, problem: str) -> InputError:
        if self.sheet and row is not None:
            footer = row == self.height - 1 and not re.search("[0-9]", str(self.cells[name][row]))
            if footer or not look_like_numbers(self.row_text(row, "number")).any():
                problem += f". If the row is not data, {self.how_to_drop(row)}"
        return self.error(row, name, problem)

    def row_text(self, row: int, *kinds: Kind) -> pl.Series:
        """One row's filled cells in the columns of those kinds."""
        cells = zip(self.cells.row(row), self.kinds.values(), strict=True)
        text = [str(cell) for cell, kind in cells if cell is not None and kind in kinds]
        return without_missing(pl.Series(text, dtype=pl.String), self.options).drop_nulls()

    def how_to_drop(self, row: int) -> str:
        assert self.sheet is not None
        already = f"{self.options.drop_rows}," if self.options.drop_rows else ""
        is_last = row == self.height - 1 and not already
        return f"pass --drop-rows {already}{'last' if is_last else self.sheet.lines[row]}"

    def _decategorised(self, name: str) -> pl.Series:
        cells = self.cells[name]
        return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells

    def _read_numbers(self, name: str) -> pl.Series:
        if name not in self._numbers:
            with self._locating_errors(name):
                self._numbers[name] = read_numbers(
                    self._decategorised(name),
                    self.options,
                    table_votes=lambda: self._decimal_votes,
                    point_is_usual=self.sheet is None or self.sheet.point_is_usual,
                )
        return self._numbers[name]

    @cached_property
    def _decimal_votes(self) -> int:
        numbers = [self.cells[name] for name, kind in self.kinds.items() if kind == "number"]
        written = [cells for cells in numbers if self.sheet or cells.dtype == pl.String]
        return sum(decimal_votes(sample(cells, self.options)) for cells in written)

    def _read_times(self, name: str) -> Times:
        if name not in self._times:
            cells = self._decategorised(name)
            if cells.dtype == pl.String and kind_of(cells, self.options) == "number":
                whole = cells.cast(pl.Int64, strict=False)
                cells = self._read_numbers(name) if whole.has_nulls() else whole
            elif cells.dtype.is_float():
                cells = self._read_numbers(name)
            with self._locating_errors(name):
                times = read_times(cells.alias(name), self.options)
            self._times[name] = Times(times.instants.alias(name), times.clock.alias(name))
        return self._times[name]

    def _with_time_of_day(self, name: str) -> Times:
        """Many exports keep the day in one column and the clock in another."""
        times = self._read_times(name)
        clocks = [c for c, kind in self.kinds.items() if kind == "text" and is_clock(self.cells[c])]
        if len(clocks) != 1 or list(self.kinds.values()).count("time") != 1:
            return times
        if times.instants.dtype != _NAIVE or not all_midnight(times.clock):
            return times
        with self._locating_errors(clocks[0]):
            joined = times.clock + read_times_of_day(self.cells[clocks[0]])
        note = f"Joined the days in {quoted(name)} with the times in {quoted(clocks[0])}."
        if note not in self.notes:
            self.notes.append(note)
        return Times(joined, joined)

    def _normalised(self, name: str) -> pl.Series:
        """Numbers and dates freed of the file's own spelling; anything ambiguous as typed."""
        cells = self._labels.get(name, self.cells[name])
        if cells.dtype != pl.String or self.kinds[name] in ("text", "empty"):
            return cells
        with contextlib.suppress(InputError):
            if self.kinds[name] == "time" and kind_of(cells, self.options) == "time":
                return self._normalised_times(name)
            whole = cells.cast(pl.Int64, strict=False)
            if whole.cast(pl.String).equals(cells):
                return whole
            if name not in self._labels and not cells.str.contains(_CODE).any():
                return self._read_numbers(name)
        return cells

    def _normalised_times(self, name: str) -> pl.Series:
        cells = self.cells[name]
        instants, clock = self._read_times(name)
        if instants.dtype != clock.dtype:
            # Only text can keep each row's own offset.
            return cells if cells.str.contains("^[0-9]{4}-").all() else instants
        if cells.head(1).str.contains(_PERIOD).item():
            return cells
        return clock.dt.date() if all_midnight(clock) else clock
