"""The series that share a learner. Each has its own copy of the cells that are not shared."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from regretless.core.protocol import Indices, Vector
from regretless.core.sorting import numbered
from regretless.forecast.engine.grouping import Groups, with_one_quantile_level
from regretless.forecast.engine.learners import Learners
from regretless.forecast.engine.schedule import Schedule
from regretless.forecast.inputs import sampling

SKIPPED, TEACHING, OWN = range(3)
"""What a series is to a thread, which replays the sample too, but records only its own share."""


@dataclass(frozen=True)
class Members:
    keys: pl.DataFrame
    """Those of earlier batches too, whether or not they have rows in this one."""
    of_row: Indices
    group: Indices
    is_sampled: np.ndarray
    """For each row."""
    buffers: Vector


class Swapping(NamedTuple):
    """Moves one series' cells at a time into the learner's buffer, if there are series."""

    of_row: Indices
    group: Indices
    role: Indices
    cells: Indices
    buffers: Vector
    loaded: Indices

    def role_of(self, row: int) -> int:
        return int(self.role[self.of_row[row]]) if len(self.of_row) else OWN

    def load(self, buffer: Vector, member: int) -> None:
        """-1 only puts back the series that is loaded."""
        before, cells = self.loaded[0], self.cells
        if member == before:
            return
        if before >= 0:
            for i in range(len(cells)):
                self.buffers[before, i] = buffer[np.uint64(cells[i])]
        if member >= 0:
            for i in range(len(cells)):
                buffer[np.uint64(cells[i])] = self.buffers[member, i]
        self.loaded[0] = member


def swapping(members: Members | None, cells: Indices, share: int = 0, shares: int = 1) -> Swapping:
    if members is None:
        nothing = np.empty(0, np.int64)
        return Swapping(nothing, nothing, nothing, nothing, np.empty((0, 0)), np.full(1, -1))
    role = np.full(len(members.group), SKIPPED)
    role[members.of_row[members.is_sampled]] = TEACHING
    role[share::shares] = OWN
    return Swapping(
        members.of_row, members.group, role, cells, members.buffers.copy(), np.full(1, -1)
    )


def members_of(
    schedule: Schedule, track: Indices, groups: Groups, earlier: Learners, group_buffers: Vector
) -> Members:
    """`group_buffers` are fresh ones, from which a new series takes its first cells."""
    tracks = with_one_quantile_level(schedule.tracks)
    columns = [c for c in ("series", "level") if c in tracks.columns]
    known = [earlier.series_keys] if earlier.series_keys.height else []
    numbers, keys = numbered(pl.concat([tracks.select(columns), *known]), columns)
    of_row, of_earlier = numbers[track], numbers[tracks.height :]
    group = np.zeros(keys.height, np.int64)
    if "level" in columns:
        group = np.searchsorted(groups.keys["level"].to_numpy(), keys["level"].to_numpy())
    buffers = np.ascontiguousarray(group_buffers[:, earlier.own_cells]).take(group, axis=0)
    buffers[of_earlier] = earlier.series_buffers.reshape(len(of_earlier), buffers.shape[1])
    return Members(keys, of_row, group, _sampled(schedule, keys, of_row, of_earlier), buffers)


def _sampled(
    schedule: Schedule, keys: pl.DataFrame, of_row: Indices, earlier: Indices
) -> np.ndarray:
    """A row that was held keeps what was decided when it was forecast."""
    rows = schedule.rows
    series_of, series = numbered(keys, ["series"])
    is_sampled = np.ones(len(rows), np.bool_)
    if series.height > sampling.SAMPLE_SIZE:
        moments, first = rows[rows.present("issued", "time")[0]], np.full(series.height, np.inf)
        np.minimum.at(first, series_of[of_row], moments)
        first[series_of[earlier]] = -np.inf
        hashes = sampling.hashes_of(series["series"])
        is_sampled = hashes[series_of][of_row] <= sampling.largest_hash(hashes, first, moments)
    if rows.present("sampled"):
        return np.where(np.isnan(rows["sampled"]), is_sampled, rows["sampled"] > 0)
    return is_sampled
