"""The learners of a run: a buffer of learned numbers for each group, and waiting tickets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regretless.core.protocol import Vector
from regretless.core.specs import parse
from regretless.core.state import carried_cells, carried_ticket_cells, packed
from regretless.experts.building import build_blend
from regretless.experts.protocol import Blend
from regretless.forecast.engine.intervals import with_interval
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

    def buffers_for(self, keys: pl.DataFrame, options: Options, experts: list[str]) -> Vector:
        """Each of our keys is among `keys`, because its last row is always still waiting."""
        if len(self.buffers) == max(keys.height, 1):
            return self.buffers.copy()
        buffers = _fresh_buffers(keys, options, experts)
        if self.keys.height:
            both = keys.with_row_index("now").join(self.keys.with_row_index("before"), keys.columns)
            buffers[both["now"].to_numpy()] = self.buffers[both["before"].to_numpy()]
        return buffers

    def with_experts(self, known: int, options: Options, experts: list[str]) -> "Learners":
        """With more experts after the `known` ones, who start with a clean record."""
        wider, places = fresh_blend(options, experts), np.arange(known)
        buffers = _fresh_buffers(self.keys, options, experts)
        buffers[:, carried_cells(self.blend, wider, places)] = self.buffers
        tickets = np.zeros((len(self.tickets), len(wider.layout())))
        tickets[:, carried_ticket_cells(self.blend, wider, places)] = self.tickets
        return Learners(wider, self.keys, buffers, tickets, self.scales)


def fresh_blend(options: Options, experts: list[str], level: float = POINT) -> Blend:
    rule = pinned(parse(str(options.rule)), options.recipe or LATEST)
    blend = build_blend(rule, experts, loss_at(level, options), options.prior)
    return blend if options.interval is None else with_interval(blend, options.interval)


def no_learners(options: Options, experts: list[str]) -> Learners:
    blend = fresh_blend(options, experts)
    no_tickets = np.empty((0, len(blend.layout())))
    return Learners(blend, pl.DataFrame(), np.empty((0, 0)), no_tickets, pl.DataFrame())


def _fresh_buffers(keys: pl.DataFrame, options: Options, experts: list[str]) -> Vector:
    levels = keys["level"] if "level" in keys.columns else np.full(max(keys.height, 1), POINT)
    distinct, of_key = np.unique(levels, return_inverse=True)
    fresh = [packed(fresh_blend(options, experts, float(level)))[1] for level in distinct]
    return np.stack(fresh).take(of_key, axis=0)
