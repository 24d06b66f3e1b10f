"""Notes on input that can be used, but looks like a slip."""

import numpy as np
import polars as pl

from regretless.core.errors import listed
from regretless.core.figures import counted, figure
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.inputs.rows import Rows
from regretless.forecast.runners.daily.identity import track_of
from regretless.forecast.runners.daily.memory import Memory
from regretless.tables import Table

_FEWEST_OUTCOMES = 20


def on_todays_rows(issued: Rows, memory: Memory, table: Table) -> list[str]:
    """What a daily run should say of the rows that it has just forecast or learned."""
    is_new = issued.index["row"].is_not_null().to_numpy() & ~_was_held(issued, memory)
    notes = _on_absent_experts(issued.forecasts[is_new], memory)
    if issued.index["row"].is_null().all():
        notes.append("No row of the table is new or waiting, so the result has no rows.")
    track, outcome = track_of(memory.state.options), pl.col("outcome")
    recent = memory.recent.filter(outcome.is_not_nan()).group_by(track)
    usual = recent.agg(low=outcome.min(), high=outcome.max(), seen=pl.len())
    usual = usual.filter(pl.col("seen") >= _FEWEST_OUTCOMES, pl.col("high") > pl.col("low"))
    today = issued.index.with_columns(is_new=is_new).drop_nulls("row").join(usual, track)
    points = today.filter("is_new", pl.col("level") == POINT)  # An outer quantile may well be far.
    return [
        *notes,
        *_on_far_values(today, "outcome", "outcome", table),
        *_on_far_values(points, "combined", "combined forecast", table),
    ]


def _was_held(issued: Rows, memory: Memory) -> np.ndarray:
    return (issued["slot"] >= 0) & (issued["slot"] < len(memory.held))


def _on_absent_experts(new: np.ndarray, memory: Memory) -> list[str]:
    is_absent = np.isnan(new).all(axis=0) & ~np.isnan(memory.held.forecasts).all(axis=0)
    if not len(new) or not is_absent.any():
        return []
    absent = [name for name, gone in zip(memory.state.experts, is_absent, strict=True) if gone]
    return [f"The new rows have no forecast from {listed(absent)}, and were combined without."]


def _on_far_values(rows: pl.DataFrame, column: str, what: str, table: Table) -> list[str]:
    """Far is outside the range of the recent outcomes by more than that range's width."""
    value, low, high = pl.col(column), pl.col("low"), pl.col("high")
    far = rows.filter(value.is_not_nan(), ~value.is_between(2 * low - high, 2 * high - low))
    if far.is_empty():
        return []
    row, found, least, most = far.sort("row").select("row", value, low, high).row(0)
    return [
        f"{counted(far['row'].n_unique(), what)} far from the recent outcomes, first in "
        f"{table.row_name(row)} ({figure(found)}, against {figure(least)} to {figure(most)}). "
        "If the table is wrong, correct it and run again with --redo."
    ]
