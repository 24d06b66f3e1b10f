"""The interval of recipe 1: one radius, tracked by adaptive conformal inference."""

import math
from statistics import NormalDist
from typing import NamedTuple

from regretless.core.protocol import SHARED, Cell, Vector, cell
from regretless.core.rounding import difference
from regretless.experts.protocol import VALUE, Blend, Row
from regretless.experts.sleeping import spread_of_awake

_RADIUS, _STAMP = -1, -2
_ERROR_MEMORY = 20.0
_LARGEST_STEP = 0.05
_LARGEST_LOG_FACTOR = 8.0


class FirstIntervalState(NamedTuple):
    """The radius is the recent mean absolute error times a factor.

    The factor's logarithm rises by step · level after a miss and falls by step · (1 − level) after
    a hit. So the share of misses differs from 1 − level by the net move over the sum of the steps,
    whatever the data, for as long as the factor stays inside its wide limits.
    """

    inner: Blend
    log_factor: Cell
    mean_error: Cell
    lessons: Cell
    mean_lag: Cell
    """How many outcomes arrive between a forecast and its own."""
    level: float

    def act(self, row: Row, ticket: Vector) -> None:
        self.inner.act(row, ticket[:_STAMP])
        error = self.mean_error[0] if self.lessons[0] else spread_of_awake(row.forecasts)
        ticket[_RADIUS] = error * math.exp(self.log_factor[0])
        ticket[_STAMP] = self.lessons[0]

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        self.inner.learn(ticket[:_STAMP], row, outcome)
        error, lag = abs(difference(ticket[VALUE], outcome)), self.lessons[0] - ticket[_STAMP]
        self.lessons[0] += 1.0
        self.mean_lag[0] += (lag - self.mean_lag[0]) / self.lessons[0]
        # Outcomes that arrive together tend to miss together, so each may move things less.
        batch = 1.0 + self.mean_lag[0]
        memory = min(self.lessons[0], _ERROR_MEMORY * batch)
        self.mean_error[0] += (error - self.mean_error[0]) / memory
        miss = 1.0 if error > ticket[_RADIUS] else 0.0
        moved = self.log_factor[0] + min(_LARGEST_STEP, 0.25 / batch) * (miss - 1.0 + self.level)
        self.log_factor[0] = min(max(moved, -_LARGEST_LOG_FACTOR), _LARGEST_LOG_FACTOR)

    def end_round(self, is_sampled: bool) -> None:
        self.inner.end_round(is_sampled)

    def radius_cells(self) -> list[tuple[int, int]]:
        return [(_RADIUS, _RADIUS)]

    def bounds(self) -> Vector | None:
        return self.inner.bounds()

    def layout(self) -> list[int]:
        return [*self.inner.layout(), SHARED, SHARED]


def with_first_interval(inner: Blend, level: float) -> FirstIntervalState:
    """Start from the factor that would be right for normal errors."""
    factor = NormalDist().inv_cdf(0.5 + level / 2) * math.sqrt(math.pi / 2)
    return FirstIntervalState(inner, cell(math.log(factor)), cell(), cell(), cell(), level)
