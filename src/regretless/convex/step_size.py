"""The rate that the first-order learners share: fixed, or tuned to the gradients so far."""

import math
from typing import NamedTuple

from regretless.convex.domains import LARGEST, SMALLEST
from regretless.core import checks
from regretless.core.errors import InputError
from regretless.core.protocol import Cell, cell

SQUARES_FLOOR = 1e-200
"""A floor for a sum of squares that is 0 until the first gradient."""


class StepSize(NamedTuple):
    """Each learner's regret is at most complexity/rate + cost.

    A state holds it in a field named `pace`, which is part of the format of saved states.
    """

    squares: Cell
    """The sum of the gradients' squared sizes, as the learner measures them."""
    cost: Cell
    complexity: float
    scale: float
    fixed: float
    """The rate, or 0 for scale/√squares."""

    def rate(self) -> float:
        tuned = self.scale / math.sqrt(max(self.squares[0], SQUARES_FLOOR))
        return self.fixed if self.fixed > 0.0 else tuned

    def bound(self) -> float:
        rate = self.rate()
        return self.complexity / rate + float(self.cost[0]) if rate else math.inf


def fresh_step_size(
    rate: float | None, horizon: int | None, complexity: float, cost_factor: float
) -> StepSize:
    """The rate that minimises the bound, if a round costs cost_factor · rate · its squared size."""
    if rate is not None and horizon is not None:
        raise InputError("Give a rate or a horizon, not both.")
    fixed = 0.0 if rate is None else checked_rate(rate)
    if horizon is not None:
        fixed = math.sqrt(
            complexity / (cost_factor * checks.whole_number("horizon", horizon, least=1))
        )
    # A rate that falls as 1/√squares costs twice what its last value would have.
    return StepSize(cell(), cell(), complexity, math.sqrt(complexity / (2.0 * cost_factor)), fixed)


def checked_rate(rate: float) -> float:
    return checks.number("rate", rate, least=SMALLEST, most=LARGEST)
