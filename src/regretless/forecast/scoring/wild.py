"""Counting the wild values that were left out, and naming the first."""

from dataclasses import dataclass

import polars as pl

from regretless.core.errors import quoted
from regretless.core.figures import counted, figure
from regretless.forecast.inputs.batch import Batch
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.inputs.rows import Rows


@dataclass(frozen=True)
class Wild:
    rows: int = 0
    first: tuple[int, str] | None = None
    """Its place in the whole table, and how to name it."""

    def __add__(self, other: "Wild") -> "Wild":
        firsts = [first for first in (self.first, other.first) if first]
        return Wild(self.rows + other.rows, min(firsts, default=None))

    def notes(self, what: str, fate: str) -> list[str]:
        if self.first is None:
            return []
        which = "It is" if self.rows == 1 else "The first is"
        rows = counted(self.rows, "row")
        return [f"{rows} had a wild {what}, which was {fate}. {which} {self.first[1]}."]


def wild_values(batch: Batch, rows: Rows) -> tuple[Wild, Wild]:
    """The forecasts and the outcomes. `rows` have outcomes only where those are new."""
    table, roles, found = batch.table, batch.roles, []
    for mark, is_new in (("wild", pl.lit(True)), ("wild_outcome", pl.col("outcome").is_not_nan())):
        marked = (
            rows.index.filter(pl.col(mark) > 0, pl.col("row").is_not_null(), is_new)
            if rows.present(mark)
            else None
        )
        if marked is None or marked.is_empty():
            found.append(Wild())
            continue
        first = marked.sort("row", *rows.present("level")).row(0, named=True)
        column, row = roles.options.target, first["row"]
        if mark == "wild":
            columns = roles.columns.get(first.get("level", POINT), roles.columns[POINT])
            column = columns.get(roles.experts[int(first[mark]) - 1])
        value = (
            "" if column is None else f"{figure(table.numbers(column)[row])} in {quoted(column)}, "
        )
        place = row if table.row_numbers is None else table.row_numbers[row]
        found.append(Wild(marked["row"].n_unique(), (place, f"{value}{table.row_name(row)}")))
    return found[0], found[1]
