"""The grouping: which rows share a learner, and so in what order it meets their outcomes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regretless.core.compiling import driver, frozen
from regretless.core.protocol import Indices, Vector
from regretless.core.sorting import numbered, sort_order
from regretless.forecast.engine.schedule import Schedule
from regretless.forecast.inputs.roles import POINT


@dataclass(frozen=True)
class Groups:
    """Each group has one learner, and its rows stand together in the order of their forecasts."""

    keys: pl.DataFrame
    starts: Indices
    """Where each group's rows start, and where the last one's end."""
    reveal_order: Indices
    """The rows again, each group's in the order in which their outcomes become known."""
    outcomes_known: Indices
    """For each row, how far along `reveal_order` its learner is when it forecasts."""
    most_waiting: int
    """The most rows of a group that are forecast and not yet learned at any one time."""

    def for_each_row(self, of_group: np.ndarray) -> np.ndarray:
        return np.repeat(of_group, np.diff(self.starts))

    def unrevealed(self) -> np.ndarray:
        """Whether each row's outcome is still unknown when its group's last row is forecast."""
        hidden = np.empty(len(self.reveal_order), np.bool_)
        reached = self.for_each_row(self.outcomes_known[self.starts[1:] - 1])
        hidden[self.reveal_order] = np.arange(len(hidden)) >= reached
        return hidden


def by_track(schedule: Schedule) -> Groups:
    """A learner for each series, horizon and level; under `--pool`, for each horizon and level."""
    return _grouped(schedule, schedule.tracks, schedule.starts)


def by_series(schedule: Schedule, *, together: bool) -> tuple[Schedule, Groups, Indices]:
    """A learner for each series, or for all of them `together`; also each row's earlier track.

    Quantiles are apart from point forecasts, whose loss is another. Their key's level is 0.5.
    """
    tracks = with_one_quantile_level(schedule.tracks)
    columns = [
        c for c in ("series", "level") if c in tracks.columns and not (together and c == "series")
    ]
    of_track, keys = (
        numbered(tracks, columns)
        if columns
        else (np.zeros(len(schedule.starts) - 1, np.int64), pl.DataFrame())
    )
    track = np.repeat(np.arange(len(of_track)), np.diff(schedule.starts))
    group = of_track[track]
    if (order := sort_order(group, schedule.cutoff)) is not None:
        schedule, track = schedule.in_order(order), track[order]
    starts = np.concatenate([[0], np.bincount(group).cumsum()])
    return schedule, _grouped(schedule, keys, starts), track


def with_one_quantile_level(tracks: pl.DataFrame) -> pl.DataFrame:
    if "level" not in tracks.columns:
        return tracks
    return tracks.with_columns(level=pl.when(pl.col("level") == POINT).then(POINT).otherwise(0.5))


def _grouped(schedule: Schedule, keys: pl.DataFrame, starts: Indices) -> Groups:
    rows = len(schedule.rows)
    order = sort_order(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), schedule.known_at)
    reveal_order, known = np.arange(rows) if order is None else order, np.empty(rows, np.int64)
    times = frozen(schedule.known_at), frozen(schedule.cutoff)
    most_waiting = _count_known(starts, reveal_order, *times, known)
    return Groups(keys, starts, reveal_order, known, int(most_waiting))


@driver
def _count_known(
    starts: Indices, reveal_order: Indices, known_at: Vector, cutoff: Vector, known: Indices
) -> int:
    most_waiting = 0
    for group in range(len(starts) - 1):
        learned = starts[group]
        for row in range(starts[group], starts[group + 1]):
            while learned < row and known_at[reveal_order[learned]] <= cutoff[row]:
                learned += 1
            known[row] = learned
            most_waiting = max(most_waiting, row + 1 - learned)
    return most_waiting
