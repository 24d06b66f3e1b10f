"""The best sequence of experts in hindsight, with a limit on its switches."""

import math

import numpy as np

from regretless.core.compiling import Job, driver, frozen
from regretless.core.protocol import Indices, Vector
from regretless.core.vectors import run_of
from regretless.losses.kernels import LossState
from regretless.losses.named import Loss


def best_switching(
    loss: Loss, forecasts: Vector, outcomes: Vector, starts: Indices, switches: int
) -> float:
    """The least total loss of following one awake expert at a time, in O(switches · T · K).

    Each stretch of `starts` has its own switches. The result is infinite if sleepers force more.
    """
    costs, losses = np.empty((switches + 1, forecasts.shape[1])), np.empty(forecasts.shape[1])
    data = frozen(forecasts), frozen(outcomes), starts
    return sum(Job(_switching, len(outcomes)).run(loss.state(), *data, costs, losses))


@driver
def _switching(
    loss: LossState,
    forecasts: Vector,
    outcomes: Vector,
    starts: Indices,
    costs: Vector,
    losses: Vector,
    first: int,
    last: int,
) -> float:
    """costs[m, k] is the least loss so far with at most m switches, ending on expert k."""
    total = 0.0
    for stretch in range(run_of(starts, first), run_of(starts, last - 1) + 1):
        if starts[stretch] >= first:
            costs[:, :] = 0.0
        for row in range(max(starts[stretch], first), min(starts[stretch + 1], last)):
            for k in range(len(losses)):
                asleep = math.isnan(forecasts[row, k])
                losses[k] = math.inf if asleep else loss.value(forecasts[row, k], outcomes[row])
            with_one_less = math.inf
            for allowed in range(len(costs)):
                with_these = math.inf
                for k in range(len(losses)):
                    with_these = min(with_these, costs[allowed, k])
                    costs[allowed, k] = min(costs[allowed, k], with_one_less) + losses[k]
                with_one_less = with_these
        if starts[stretch + 1] > last:
            break
        least = math.inf
        for k in range(len(losses)):
            least = min(least, costs[-1, k])
        total += least
    return total
