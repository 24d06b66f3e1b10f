"""The compiled replay: every key's learner run over its rows, by the schedule."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from regretless.core.compiling import Job, by_reference, driver, kernel
from regretless.core.protocol import Indices, Vector
from regretless.core.state import packed
from regretless.core.vectors import copy_into, run_of
from regretless.experts.protocol import VALUE, WEIGHTS, Blend
from regretless.experts.sleeping import mean_of_awake
from regretless.forecast.schedule import Schedule, frozen

_LEAST_ROWS_A_THREAD = 20_000
_TASKS_A_THREAD = 8
"""So that a thread which gets ahead finds more to do."""


class Lessons(NamedTuple):
    """The data and the `Schedule`, for compiled code."""

    forecasts: Vector
    outcomes: Vector
    starts: Indices
    order: Indices
    known: Indices

    def teach(self, blend: Blend, recent: Vector, first: int, last: int) -> None:
        for place in range(first, last):
            row = self.order[place]
            ticket, outcome = recent[row & (len(recent) - 1)], self.outcomes[row]
            if not (math.isnan(outcome) or math.isnan(ticket[VALUE])):
                blend.learn(ticket, self.forecasts[row], outcome)


class Carried(NamedTuple):
    """What passes from one run to the next. A backtest carries nothing."""

    slots: Indices
    """For each row, the row of `tickets` that is its own, or -1."""
    tickets: Vector
    issued_before: int
    """The tickets in the first so many slots come from an earlier run, and are used as they are."""
    paused: Vector
    """Each key's buffer as it was at its last forecast, with later outcomes still to learn."""


NOTHING_CARRIED = Carried(np.empty(0, np.int64), np.empty((0, 0)), 0, np.empty((0, 0)))


class Replayed(NamedTuple):
    buffers: Vector
    """A row for each key: its learner's buffer, before the replay and then after it."""
    cells: Indices
    """Which cells of each ticket to record."""
    recorded: Vector
    """A row for each of `cells`, and a column for each row."""
    next_weights: Vector


def replay(
    blend: Blend,
    buffers: Vector,
    schedule: Schedule,
    forecasts: Vector,
    outcomes: Vector,
    cells: list[int],
    carried: Carried = NOTHING_CARRIED,
    threads: int | None = None,
) -> Replayed:
    """Run copies of `blend` from `buffers`, which are left as they are after every outcome."""
    (rows, experts), starts = forecasts.shape, schedule.starts
    # Writable, like the forecasts that a wrapper makes, so that each rule is compiled only once.
    forecasts = np.require(forecasts, requirements=["C", "W"])
    lessons = Lessons(forecasts, frozen(outcomes), starts, schedule.lessons, schedule.known)
    replayed = Replayed(
        buffers, np.array(cells), np.empty((len(cells), rows)), np.empty((len(buffers), experts))
    )
    ring_shape = (1 << int(schedule.backlog - 1).bit_length(), len(blend.layout()))
    job = Job(_replay, rows)

    def run(keys: tuple[int, int]) -> None:
        own, buffer = packed(blend)
        scratch = np.zeros(ring_shape), np.empty(experts)
        job.run(own, buffer, lessons, carried, replayed, *scratch, rows=range(*starts[list(keys)]))

    threads = threads or max(min(pl.thread_pool_size(), rows // _LEAST_ROWS_A_THREAD), 1)
    tasks = 1 if threads == 1 else min(_TASKS_A_THREAD * threads, rows // _LEAST_ROWS_A_THREAD)
    shares = sorted({*np.searchsorted(starts, np.linspace(0, rows, max(tasks, threads) + 1))})
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if len(shares) > 2 else map)(run, pairwise(shares)))
    return replayed


@driver
def _replay(
    blend: Blend,
    buffer: Vector,
    lessons: Lessons,
    carried: Carried,
    replayed: Replayed,
    recent: Vector,
    everyone: Vector,
    first: int,
    last: int,
) -> None:
    """`recent` is a ring of tickets whose length is a power of 2."""
    learner = by_reference(blend)
    carrying, mask = len(carried.slots) > 0, len(recent) - 1
    for key in range(run_of(lessons.starts, first), run_of(lessons.starts, last - 1) + 1):
        start, end = lessons.starts[key], lessons.starts[key + 1]
        if start >= first:
            copy_into(buffer, replayed.buffers[key])
        learned = start if start >= first else lessons.known[first - 1]
        for row in range(max(start, first), min(end, last)):
            lessons.teach(learner, recent, learned, lessons.known[row])
            learned, ticket = lessons.known[row], recent[row & mask]
            slot = carried.slots[row] if carrying else -1
            if 0 <= slot < carried.issued_before:
                copy_into(ticket, carried.tickets[slot])
            else:
                learner.act(lessons.forecasts[row], ticket)
                if slot >= 0:
                    copy_into(carried.tickets[slot], ticket)
            for place in range(len(replayed.cells)):
                replayed.recorded[place, row] = ticket[replayed.cells[place]]

        if end > last:
            return
        if carrying:
            copy_into(carried.paused[key], buffer)
        lessons.teach(learner, recent, learned, end)
        copy_into(replayed.buffers[key], buffer)
        _wake_everyone(lessons.forecasts[end - 1], everyone)
        learner.act(everyone, recent[0])
        copy_into(replayed.next_weights[key], recent[0, WEIGHTS : WEIGHTS + len(everyone)])


@kernel
def _wake_everyone(forecasts: Vector, everyone: Vector) -> None:
    mean = mean_of_awake(forecasts)
    for k in range(len(forecasts)):
        stand_in = 0.0 if math.isnan(mean) else mean
        everyone[k] = stand_in if math.isnan(forecasts[k]) else forecasts[k]
