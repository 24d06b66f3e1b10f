"""The learners of a run: a buffer of learned numbers for each group, and waiting tickets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regretless.core.protocol import Indices, Vector
from regretless.core.specs import parse
from regretless.core.state import (
    carried_cells,
    carried_ticket_cells,
    cells_where,
    packed,
    shared_paths,
)
from regretless.experts.building import build_blend, check_context
from regretless.experts.protocol import Blend, learns_by_series
from regretless.forecast.engine.first_interval import with_first_interval
from regretless.forecast.engine.intervals import IntervalsState, with_intervals
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.inputs.rows import loss_at
from regretless.forecast.options import Options
from regretless.meta.recipes import LATEST, pinned


@dataclass(frozen=True)
class Learners:
    blend: Blend
    """A learner that has learned nothing. It gives the meaning of each cell below."""
    keys: pl.DataFrame
    buffers: Vector
    """A row for each key."""
    tickets: Vector
    """A row for each forecast that is still to be learned."""
    scales: pl.DataFrame
    """When pooling, the running means behind each track's scale."""
    series_keys: pl.DataFrame
    series_buffers: Vector
    """When series share a learner, a row for each: its `own_cells` of that learner's buffer."""

    @property
    def own_cells(self) -> Indices:
        return own_cells(self.blend)

    def buffers_for(self, keys: pl.DataFrame, options: Options, experts: list[str]) -> Vector:
        """Each of our keys is among `keys`, because its last row is always still waiting."""
        if len(self.buffers) == max(keys.height, 1):
            return self.buffers.copy()
        buffers = fresh_buffers(keys, options, experts)
        if self.keys.height:
            both = keys.with_row_index("now").join(self.keys.with_row_index("before"), keys.columns)
            buffers[both["now"].to_numpy()] = self.buffers[both["before"].to_numpy()]
        return buffers

    def with_experts(self, known: int, options: Options, experts: list[str]) -> "Learners":
        """With more experts after the `known` ones, who start with a clean record."""
        wider, places = fresh_blend(options, experts), np.arange(known)
        buffers = fresh_buffers(self.keys, options, experts)
        carried = carried_cells(self.blend, wider, places)
        buffers[:, carried] = self.buffers
        tickets = np.zeros((len(self.tickets), len(wider.layout())))
        tickets[:, carried_ticket_cells(self.blend, wider, places)] = self.tickets
        whole = fresh_buffers(self.series_keys, options, experts)[: self.series_keys.height]
        own = self.own_cells
        whole[:, carried[own]] = self.series_buffers.reshape(len(whole), len(own))
        series = self.series_keys, whole[:, own_cells(wider)]
        return Learners(wider, self.keys, buffers, tickets, self.scales, *series)


def fresh_blend(options: Options, experts: list[str], level: float = POINT) -> Blend:
    columns = len(options.context or ())
    rule = pinned(parse(str(options.rule)), options.recipe or LATEST, columns)
    blend = build_blend(rule, experts, loss_at(level, options), options.prior)
    check_context(blend, columns, options.rule)
    if options.recipe == 1 and isinstance(options.interval, float):
        return with_first_interval(blend, options.interval)
    levels = list(options.intervals.values())
    return with_intervals(blend, levels, len(experts)) if levels else blend


def own_cells(blend: Blend) -> Indices:
    shared = set(shared_paths(blend))
    return cells_where(blend, lambda path: path not in shared)


def is_by_series(blend: Blend, options: Options) -> bool:
    return learns_by_series(blend) and not options.pool


def shares_across_series(blend: Blend, options: Options) -> bool:
    """Without times, nothing says which of another series' outcomes were known."""
    rule = blend.inner if isinstance(blend, IntervalsState) else blend
    is_panel = bool(options.series and options.time)
    return is_panel and options.pool is None and any(shared_paths(rule))


def no_learners(options: Options, experts: list[str]) -> Learners:
    blend = fresh_blend(options, experts)
    no_tickets = np.empty((0, len(blend.layout())))
    return Learners(
        blend,
        pl.DataFrame(),
        np.empty((0, 0)),
        no_tickets,
        pl.DataFrame(),
        pl.DataFrame(),
        np.empty((0, 0)),
    )


def fresh_buffers(keys: pl.DataFrame, options: Options, experts: list[str]) -> Vector:
    levels = keys["level"] if "level" in keys.columns else np.full(max(keys.height, 1), POINT)
    distinct, of_key = np.unique(levels, return_inverse=True)
    fresh = [packed(fresh_blend(options, experts, float(level)))[1] for level in distinct]
    return np.stack(fresh).take(of_key, axis=0)
