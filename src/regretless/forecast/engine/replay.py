"""The replay: each group's learner run over its rows, learning outcomes as they become known."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from regretless.core.compiling import Job, by_reference, driver, frozen, kernel
from regretless.core.protocol import Indices, Vector
from regretless.core.state import cells_where, packed
from regretless.core.vectors import copy_into, run_of
from regretless.experts.protocol import VALUE, WEIGHTS, Blend, Row, learns_by_series
from regretless.experts.sleeping import mean_of_awake
from regretless.forecast.engine.grouping import Groups
from regretless.forecast.engine.learners import own_cells
from regretless.forecast.engine.members import OWN, SKIPPED, Members, Swapping, swapping
from regretless.tables.blocks import on_threads

_LEAST_ROWS_A_THREAD = 20_000
_TASKS_A_THREAD = 8
"""So that a thread which gets ahead finds more to do."""


class Data(NamedTuple):
    """The columns that a learner reads, with a row for each row of its `Groups`."""

    forecasts: Vector
    outcomes: Vector
    context: Vector
    places: Indices
    is_sampled: np.ndarray
    levels: Vector
    """These last three are empty where every row has the default."""

    def row(self, i: int) -> Row:
        place = self.places[i] if len(self.places) else 0
        is_sampled = self.is_sampled[i] if len(self.is_sampled) else True
        return Row(self.forecasts[i], self.context[i], place, is_sampled, 1.0)


def data_of(forecasts: Vector, outcomes: Vector, **others: Any) -> Data:
    """Each column in one type, whatever it came as, so that each rule is compiled only once."""
    defaults = {"context": np.empty((len(outcomes), 0)), "places": np.empty(0, np.int64)}
    defaults |= {"is_sampled": np.empty(0, np.bool_), "levels": np.empty(0)}
    columns = {"forecasts": forecasts, **defaults, **others}
    writable = {name: np.require(each, requirements=["C", "W"]) for name, each in columns.items()}
    return Data(outcomes=frozen(outcomes), **writable)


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
    """Which cells of each ticket to record. The last `after_learning` are recorded then too."""
    after_learning: int
    recorded: Vector
    """A row for each of `cells`, and a column for each row."""
    next_weights: Vector
    """A row for each group, or for each series if they share one."""
    paused_series: Vector


class _Yes(NamedTuple):
    """An answer as a type, so that a rule is compiled without the branches that it never takes."""

    unused: int = 0

    def holds(self) -> bool:
        return True


class _No(NamedTuple):
    unused: int = 0

    def holds(self) -> bool:
        return False


class _Work(NamedTuple):
    """What one thread works in."""

    buffer: Vector
    level_cells: Indices
    series: Swapping
    tickets: Vector
    """Those of the rows that are forecast and not yet learned."""
    free: Indices
    """A stack of the rows of `tickets`. With n rows waiting, those from the nth on are free."""
    ticket_of: Indices
    """For each row that waits, its row of `tickets`."""
    stand_ins: Vector
    no_context: Vector
    by_series: _Yes | _No

    def role_of(self, row: int) -> int:
        return self.series.role_of(row) if self.by_series.holds() else OWN

    def turn_to(self, data: Data, row: int) -> None:
        """Give the learner the cells of this row's series, and the loss of its level."""
        if not self.by_series.holds():
            return
        if len(self.series.of_row):
            self.series.load(self.buffer, self.series.of_row[row])
        if len(data.levels):
            for cell in self.level_cells:
                self.buffer[cell] = data.levels[row]


def replay(
    blend: Blend,
    buffers: Vector,
    groups: Groups,
    data: Data,
    cells: list[int],
    carried: Carried = NOTHING_CARRIED,
    threads: int | None = None,
    *,
    members: Members | None = None,
    after_learning: int = 0,
) -> Replayed:
    """Run copies of `blend` from `buffers`, which are left as they are after every outcome."""
    (rows, experts), starts = data.forecasts.shape, groups.starts
    own_buffers = np.empty((0, 0)) if members is None else members.buffers
    replayed = Replayed(
        buffers,
        np.array(cells),
        after_learning,
        np.empty((len(cells), rows)),
        np.empty((len(own_buffers) or len(buffers), experts)),
        np.empty_like(own_buffers if len(carried.slots) else own_buffers[:0]),
    )
    order, job = (starts, groups.reveal_order, groups.outcomes_known), Job(_replay, rows)
    level_cells = cells_where(blend, lambda path: path.endswith("loss.level"))

    by_series = _Yes() if learns_by_series(blend) else _No()

    def run(
        share: range, series: Swapping, ticket_of: Indices, into: Replayed, out: Carried
    ) -> None:
        learner, buffer = packed(blend)
        tickets = np.zeros((groups.most_waiting, len(blend.layout())))
        scratch = np.ones(experts), np.full(data.context.shape[1], np.nan), by_series
        work = _Work(
            buffer, level_cells, series, tickets, np.arange(len(tickets)), ticket_of, *scratch
        )
        job.run(learner, work, data, order, out, into, rows=share)

    threads = threads or max(min(pl.thread_pool_size(), rows // _LEAST_ROWS_A_THREAD), 1)
    if members is None:
        tasks = 1 if threads == 1 else min(_TASKS_A_THREAD * threads, rows // _LEAST_ROWS_A_THREAD)
        cuts = starts[np.searchsorted(starts, np.linspace(0, rows, max(tasks, threads) + 1))]
        shares = [range(*pair) for pair in pairwise(sorted(set(cuts.tolist())))]
        shared = np.empty(rows, np.int64), replayed, carried
        on_threads(lambda share: run(share, swapping(None, level_cells), *shared), shares, threads)
        return replayed

    # Every thread replays the sample, so all of them reach the same shared cells.
    threads = max(min(threads, int(rows / max(members.is_sampled.sum(), 1))), 1)
    copies = [(replayed, carried)] + [
        (replayed._replace(buffers=buffers.copy()), carried._replace(paused=carried.paused.copy()))
        for _ in range(1, threads)
    ]

    def run_share(share: int) -> None:
        series = swapping(members, own_cells(blend), share, threads)
        run(range(rows), series, np.empty(rows, np.int64), *copies[share])

    on_threads(run_share, range(threads), threads)
    return replayed


@driver
def _replay(
    blend: Blend,
    work: _Work,
    data: Data,
    order: tuple[Indices, Indices, Indices],
    carried: Carried,
    replayed: Replayed,
    first: int,
    last: int,
) -> None:
    """`first` may fall inside a group, if the last call ended there."""
    (starts, reveal_order, outcomes_known), learner = order, by_reference(blend)
    carrying, series = len(carried.slots) > 0, work.series
    for group in range(run_of(starts, first), run_of(starts, last - 1) + 1):
        start, end = starts[group], starts[group + 1]
        if start >= first:
            copy_into(work.buffer, replayed.buffers[group])
        learned = start if start >= first else outcomes_known[first - 1]
        # One step past the group's last row learns the outcomes that are left.
        for row in range(max(start, first), last if end > last else end + 1):
            if row == end and carrying:
                _pause(work, group, carried.paused, replayed.paused_series)
            known = end if row == end else outcomes_known[row]
            _teach(learner, data, work, replayed, reveal_order[learned:known], row - learned)
            learned = known
            if row == end:
                break
            place = work.ticket_of[row] = work.free[row - learned]
            role, slot = work.role_of(row), carried.slots[row] if carrying else -1
            if role == SKIPPED:
                continue
            ticket = work.tickets[place]
            if 0 <= slot < carried.issued_before:
                copy_into(ticket, carried.tickets[slot])
            else:
                work.turn_to(data, row)
                shown = data.row(row)
                learner.end_round(shown.is_sampled)
                learner.act(shown, ticket)
                if slot >= 0 and role == OWN:
                    copy_into(carried.tickets[slot], ticket)
            for cell in range(len(replayed.cells) if role == OWN else 0):
                replayed.recorded[cell, row] = ticket[replayed.cells[cell]]

        if end > last:
            return
        copy_into(replayed.buffers[group], work.buffer)
        if not work.by_series.holds():
            _wake_everyone(data.forecasts[end - 1], work.stand_ins)
        for member in range(max(len(series.role), 1)):
            if len(series.role):
                if series.group[member] != group or series.role[member] != OWN:
                    continue
                series.load(work.buffer, member)
            learner.end_round(True)
            learner.act(Row(work.stand_ins, work.no_context, 0, True, 1.0), work.tickets[0])
            weights = work.tickets[0, WEIGHTS : WEIGHTS + len(work.stand_ins)]
            copy_into(replayed.next_weights[member if len(series.role) else group], weights)
        series.load(work.buffer, -1)


@kernel
def _teach(
    blend: Blend, data: Data, work: _Work, replayed: Replayed, revealed: Indices, count: int
) -> None:
    """Learn the `revealed` rows, of the `count` that wait, and free their tickets."""
    for i in range(len(revealed)):
        row = revealed[i]
        place = work.free[count - 1 - i] = work.ticket_of[row]
        ticket, outcome, role = work.tickets[place], data.outcomes[row], work.role_of(row)
        if role == SKIPPED or math.isnan(outcome) or math.isnan(ticket[VALUE]):
            continue
        work.turn_to(data, row)
        blend.learn(ticket, data.row(row), outcome)
        if not work.by_series.holds():
            continue
        cells = len(replayed.cells)
        for cell in range(cells - replayed.after_learning, cells if role == OWN else 0):
            replayed.recorded[cell, row] = ticket[replayed.cells[cell]]


@kernel
def _pause(work: _Work, group: int, paused: Vector, paused_series: Vector) -> None:
    series = work.series
    series.load(work.buffer, -1)
    copy_into(paused[group], work.buffer)
    for member in range(len(series.role)):
        if series.group[member] == group and series.role[member] == OWN:
            copy_into(paused_series[member], series.buffers[member])


@kernel
def _wake_everyone(forecasts: Vector, everyone: Vector) -> None:
    mean = mean_of_awake(forecasts)
    for k in range(len(forecasts)):
        stand_in = 0.0 if math.isnan(mean) else mean
        everyone[k] = stand_in if math.isnan(forecasts[k]) else forecasts[k]
