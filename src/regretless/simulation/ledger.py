"""The accounts of one run, from which each kind of regret is read at the checkpoints."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core.compiling import driver, kernel, larger
from regretless.core.protocol import Indices, Vector
from regretless.core.vectors import dot
from regretless.simulation.environment import MEASURES

_PAID, _EXPECTED, _GAPS = range(3)
_LANES = 80


class Ledger(NamedTuple):
    checkpoints: Indices
    """Rising round numbers, counted from 1, of which the last is the last round."""
    regrets: Vector
    """A row for each checkpoint, and a column for each of `MEASURES`."""
    ours: Vector
    losses: Vector
    """Each action's total loss; in the quadratic game, the sum of the targets."""
    lanes: Vector
    """What is yet to join those totals: several rows end to end, so that adding vectorises."""
    gaps: Vector
    """Each action's total mean loss, less the least of each round."""
    is_quadratic: bool


def fresh_ledger(checkpoints: Indices, actions: int, is_quadratic: bool) -> Ledger:
    regrets = np.empty((len(checkpoints), len(MEASURES)))
    lanes = np.zeros(actions * max(_LANES // actions, 1))
    return Ledger(
        checkpoints, regrets, np.zeros(3), np.zeros(actions), lanes, np.zeros(actions), is_quadratic
    )


@driver
def enter(
    ledger: Ledger, played: int, losses: Vector, means: Vector, actions: Indices, expected: Vector
) -> None:
    """Add the rounds after the first `played`.

    `losses` holds their rows end to end. `means` has a row for each, one for all, or none.
    """
    start, size = 0, len(ledger.losses)
    for place in range(len(ledger.checkpoints)):
        reached = ledger.checkpoints[place] - played
        stop = min(reached, len(actions))
        if stop > start:
            some = slice(start, stop)
            _add_losses(ledger, losses[start * size : stop * size], actions[some], expected[some])
            _add_gaps(ledger, means[some] if len(means) > 1 else means, actions[some])
            if stop == reached:
                _record(ledger, place)
            start = stop


@kernel
def _add_losses(ledger: Ledger, losses: Vector, actions: Indices, expected: Vector) -> None:
    lanes, size = ledger.lanes, len(ledger.losses)
    for start in range(0, len(losses), len(lanes)):
        part = losses[start : start + len(lanes)]
        for i in range(len(part)):
            lanes[i] += part[i]
    paid = paid_expected = 0.0
    for t in range(len(actions)):
        paid_expected += expected[t]
        paid += losses[np.uint64(t * size + actions[t])]
    if ledger.is_quadratic:
        # Counted from the loss of standing at 0, as `_record` counts the best point's.
        paid = paid_expected = paid_expected - dot(losses, losses) / 2.0
    ledger.ours[_PAID] += paid
    ledger.ours[_EXPECTED] += paid_expected


@kernel
def _add_gaps(ledger: Ledger, means: Vector, actions: Indices) -> None:
    gaps = 0.0 if len(means) else math.nan
    repeats = len(actions) // max(len(means), 1)
    for row in range(len(means)):
        least = _least(means[row])
        for k in range(means.shape[1]):
            ledger.gaps[k] += repeats * (means[row, k] - least)
        for action in actions[row * repeats : (row + 1) * repeats]:
            gaps += means[row, np.uint64(action)] - least
    ledger.ours[_GAPS] += gaps


@kernel
def _record(ledger: Ledger, place: int) -> None:
    lanes, k = ledger.lanes, 0
    for i in range(len(lanes)):
        ledger.losses[k] += lanes[i]
        lanes[i], k = 0.0, k + 1 if k + 1 < len(ledger.losses) else 0
    best, row = _least(ledger.losses), ledger.regrets[place]
    if ledger.is_quadratic:
        best = -dot(ledger.losses, ledger.losses) / (2.0 * ledger.checkpoints[place])
    row[0], row[1] = ledger.ours[_PAID] - best, ledger.ours[_EXPECTED] - best
    row[2], row[3] = ledger.ours[_GAPS] - _least(ledger.gaps), ledger.ours[_GAPS]


@kernel
def _least(values: Vector) -> float:
    negated = -math.inf
    for k in range(len(values)):
        negated = larger(negated, -values[k])
    return -negated
