"""Issuing a forecast for every row: the replay, and then the range and the order of quantiles."""

import enum
from dataclasses import dataclass

import numpy as np
import polars as pl

from regretless.core.protocol import Vector
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS
from regretless.forecast.engine.grouping import Groups, by_track
from regretless.forecast.engine.intervals import RADIUS
from regretless.forecast.engine.learners import Learners
from regretless.forecast.engine.replay import NOTHING_CARRIED, Carried, Data, replay
from regretless.forecast.engine.scales import on_one_scale
from regretless.forecast.engine.schedule import Schedule
from regretless.forecast.inputs.batch import quantile_groups
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.inputs.rows import Rows, loss_at
from regretless.forecast.options import Options
from regretless.losses.kernels import LOG, PERCENTAGE


class Hold(enum.Enum):
    """Which rows are held, with their tickets, for the next batch."""

    NOTHING = "there is no next batch"
    UNREVEALED = "those whose outcome the schedule still hides"
    UNLEARNED = "those too whose outcome is missing, and may come later"


@dataclass(frozen=True)
class Issued:
    rows: Rows
    """In the schedule's order. `combined` is added, and where they apply `offset`, `lower`,
    `upper`, `scale` and `slot`: the row's place among `paused.tickets`, or -1."""
    groups: Groups
    weights: Vector | None
    """A row for each expert."""
    next_weights: Vector
    """A row for each group."""
    buffers: Vector
    """Each group's learner after every outcome."""
    paused: Learners
    """Each group's learner as it was at its last forecast."""
    is_held: np.ndarray | None


def issue(
    schedule: Schedule,
    learners: Learners,
    options: Options,
    experts: list[str],
    hold: Hold,
    keep_weights: bool,
) -> Issued:
    """A row that comes with a `slot` keeps the forecast that it was given before."""
    rows, groups = schedule.rows, by_track(schedule)
    buffers = learners.buffers_for(groups.keys, options, experts)
    data, scale, scales = Data(rows.forecasts, rows["outcome"]), None, pl.DataFrame()
    if options.pool and loss_at(POINT, options).kind not in (LOG, PERCENTAGE):
        scale, forecasts, outcomes, scales = on_one_scale(rows, groups, learners.scales)
        data = data._replace(forecasts=forecasts, outcomes=outcomes)
    carried, is_held = NOTHING_CARRIED, None
    if hold is not Hold.NOTHING:
        is_held = groups.unrevealed() | (hold is Hold.UNLEARNED and np.isnan(rows["outcome"]))
        carried = _carry(rows, is_held, learners, buffers)

    amounts = {"combined": VALUE}
    amounts |= {"radius": len(learners.blend.layout()) + RADIUS} if options.interval else {}
    amounts |= {"offset": OFFSET} if keep_weights else {}
    weight_cells = range(WEIGHTS, WEIGHTS + len(experts)) if keep_weights else ()
    replayed = replay(
        learners.blend, buffers, groups, data, [*amounts.values(), *weight_cells], carried
    )
    columns = dict(zip(amounts, replayed.recorded, strict=False))
    if scale is not None:
        columns = {name: values * scale for name, values in columns.items()} | {"scale": scale}
    if is_held is not None:
        columns |= {"slot": carried.slots, "step": _steps_kept(schedule)}
    return Issued(
        rows.with_columns(**_finished(rows, columns, options)),
        groups,
        replayed.recorded[len(amounts) :] if keep_weights else None,
        replayed.next_weights,
        buffers,
        Learners(learners.blend, groups.keys, carried.paused, carried.tickets, scales),
        is_held,
    )


def _carry(rows: Rows, is_held: np.ndarray, earlier: Learners, buffers: Vector) -> Carried:
    """Give a slot to each new row that will be held."""
    slots, before = rows.index["slot"].fill_null(-1).to_numpy(writable=True), len(earlier.tickets)
    wanting = (slots < 0) & is_held
    slots[wanting] = before + np.arange(wanting.sum())
    tickets = np.pad(earlier.tickets, [(0, int(wanting.sum())), (0, 0)])
    return Carried(slots, tickets, before, np.empty_like(buffers))


def _steps_kept(schedule: Schedule) -> Vector:
    """A row that was held keeps the step that it had."""
    if not schedule.rows.present("step"):
        return schedule.steps
    return np.where(np.isnan(schedule.rows["step"]), schedule.steps, schedule.rows["step"])


def _finished(rows: Rows, columns: dict[str, Vector], options: Options) -> dict[str, pl.Series]:
    """Keep forecasts within the range, uncrossed, and as they were first issued."""
    low, high = options.limits
    if loss_at(POINT, options).kind == LOG:
        low, high = max(low, 0.0), min(high, 1.0)
    raw = columns["combined"]
    earlier = rows["combined"] if rows.present("combined") else None
    may_move = earlier is not None or rows.present("level") or (low, high) != (-np.inf, np.inf)
    final = columns["combined"] = raw.clip(low, high) if may_move else raw
    is_new = np.ones(len(rows), np.bool_) if earlier is None else np.isnan(earlier)
    if rows.present("level"):
        _uncross(rows, final, is_new)
    if earlier is not None:
        np.copyto(final, earlier, where=~is_new)
    if "offset" in columns:
        columns["offset"] += final - raw if may_move else 0.0
        columns["offset"][np.isnan(final)] = 0.0
    if (radius := columns.pop("radius", None)) is not None:
        columns["lower"] = (raw - radius).clip(low, high)
        columns["upper"] = (raw + radius).clip(low, high)
    return {name: pl.Series(values) for name, values in columns.items()}


def _uncross(rows: Rows, values: Vector, movable: np.ndarray) -> None:
    """Sort each forecast's values by level, in place. That never raises its total pinball loss."""
    places, group = quantile_groups(rows)
    chosen = movable[places] & ~np.isnan(values[places])
    places, group = places[chosen], group[chosen]
    by_level = places[np.lexsort((rows["level"][places], group))]
    values[by_level] = values[places[np.lexsort((values[places], group))]]
