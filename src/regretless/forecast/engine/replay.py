"""The replay: each group's learner run over its rows, learning outcomes as they become known."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from regretless.core.compiling import Job, by_reference, driver, frozen, kernel
from regretless.core.protocol import Indices, Vector
from regretless.core.state import packed
from regretless.core.vectors import copy_into, run_of
from regretless.experts.protocol import VALUE, WEIGHTS, Blend, Row
from regretless.experts.sleeping import mean_of_awake
from regretless.forecast.engine.grouping import Groups
from regretless.tables.blocks import on_threads

_LEAST_ROWS_A_THREAD = 20_000
_TASKS_A_THREAD = 8
"""So that a thread which gets ahead finds more to do."""


class Data(NamedTuple):
    """The columns that a learner reads, with a row for each row of its `Groups`."""

    forecasts: Vector
    outcomes: Vector

    def row(self, place: int) -> Row:
        return Row(self.forecasts[place])


class Carried(NamedTuple):
    """What passes from one batch to the next. A backtest carries nothing."""

    slots: Indices
    """For each row, the row of `tickets` that is its own, or -1."""
    tickets: Vector
    issued_before: int
    """The tickets in the first so many slots come from an earlier batch, and stay as they are."""
    paused: Vector
    """Each group's buffer as it was at its last forecast, with later outcomes still to learn."""


NOTHING_CARRIED = Carried(np.empty(0, np.int64), np.empty((0, 0)), 0, np.empty((0, 0)))


class Replayed(NamedTuple):
    buffers: Vector
    """A row for each group: its learner's buffer, before the replay and then after it."""
    cells: Indices
    """Which cells of each ticket to record."""
    recorded: Vector
    """A row for each of `cells`, and a column for each row."""
    next_weights: Vector


class _Waiting(NamedTuple):
    """The tickets of the rows that are forecast and not yet learned."""

    tickets: Vector
    free: Indices
    """A stack of the rows of `tickets`. With n rows waiting, those from the nth on are free."""
    ticket_of: Indices
    """For each row that waits, its row of `tickets`."""


def replay(
    blend: Blend,
    buffers: Vector,
    groups: Groups,
    data: Data,
    cells: list[int],
    carried: Carried = NOTHING_CARRIED,
    threads: int | None = None,
) -> Replayed:
    """Run copies of `blend` from `buffers`, which are left as they are after every outcome."""
    (rows, experts), starts = data.forecasts.shape, groups.starts
    # Writable, like the forecasts that a wrapper makes, so that each rule is compiled only once.
    forecasts = np.require(data.forecasts, requirements=["C", "W"])
    data = data._replace(forecasts=forecasts, outcomes=frozen(data.outcomes))
    replayed = Replayed(
        buffers, np.array(cells), np.empty((len(cells), rows)), np.empty((len(buffers), experts))
    )
    order, ticket_of = (
        (starts, groups.reveal_order, groups.outcomes_known),
        np.empty(rows, np.int64),
    )
    job = Job(_replay, rows)

    def run(share: tuple[int, int]) -> None:
        tickets = np.zeros((groups.most_waiting, len(blend.layout())))
        waiting = _Waiting(tickets, np.arange(len(tickets)), ticket_of)
        scratch = waiting, np.empty(experts)
        job.run(*packed(blend), data, order, carried, replayed, *scratch, rows=range(*share))

    threads = threads or max(min(pl.thread_pool_size(), rows // _LEAST_ROWS_A_THREAD), 1)
    tasks = 1 if threads == 1 else min(_TASKS_A_THREAD * threads, rows // _LEAST_ROWS_A_THREAD)
    cuts = starts[np.searchsorted(starts, np.linspace(0, rows, max(tasks, threads) + 1))]
    on_threads(run, list(pairwise(sorted(set(cuts.tolist())))), threads)
    return replayed


@driver
def _replay(
    blend: Blend,
    buffer: Vector,
    data: Data,
    order: tuple[Indices, Indices, Indices],
    carried: Carried,
    replayed: Replayed,
    waiting: _Waiting,
    everyone: Vector,
    first: int,
    last: int,
) -> None:
    """`first` may fall inside a group, if the last call ended there."""
    (starts, reveal_order, outcomes_known), learner = order, by_reference(blend)
    carrying = len(carried.slots) > 0
    for group in range(run_of(starts, first), run_of(starts, last - 1) + 1):
        start, end = starts[group], starts[group + 1]
        if start >= first:
            copy_into(buffer, replayed.buffers[group])
        learned = start if start >= first else outcomes_known[first - 1]
        for row in range(max(start, first), min(end, last)):
            _teach(
                learner, data, waiting, reveal_order[learned : outcomes_known[row]], row - learned
            )
            learned = outcomes_known[row]
            place = waiting.ticket_of[row] = waiting.free[row - learned]
            ticket, slot = waiting.tickets[place], carried.slots[row] if carrying else -1
            if 0 <= slot < carried.issued_before:
                copy_into(ticket, carried.tickets[slot])
            else:
                learner.act(data.row(row), ticket)
                if slot >= 0:
                    copy_into(carried.tickets[slot], ticket)
            for cell in range(len(replayed.cells)):
                replayed.recorded[cell, row] = ticket[replayed.cells[cell]]

        if end > last:
            return
        if carrying:
            copy_into(carried.paused[group], buffer)
        _teach(learner, data, waiting, reveal_order[learned:end], end - learned)
        copy_into(replayed.buffers[group], buffer)
        _wake_everyone(data.forecasts[end - 1], everyone)
        learner.act(data.row(end - 1).with_forecasts(everyone), waiting.tickets[0])
        weights = waiting.tickets[0, WEIGHTS : WEIGHTS + len(everyone)]
        copy_into(replayed.next_weights[group], weights)


@kernel
def _teach(blend: Blend, data: Data, waiting: _Waiting, revealed: Indices, count: int) -> None:
    """Learn the `revealed` rows, of the `count` that wait, and free their tickets."""
    for i in range(len(revealed)):
        row = revealed[i]
        place = waiting.free[count - 1 - i] = waiting.ticket_of[row]
        ticket, outcome = waiting.tickets[place], data.outcomes[row]
        if not (math.isnan(outcome) or math.isnan(ticket[VALUE])):
            blend.learn(ticket, data.row(row), outcome)


@kernel
def _wake_everyone(forecasts: Vector, everyone: Vector) -> None:
    mean = mean_of_awake(forecasts)
    for k in range(len(forecasts)):
        stand_in = 0.0 if math.isnan(mean) else mean
        everyone[k] = stand_in if math.isnan(forecasts[k]) else forecasts[k]
