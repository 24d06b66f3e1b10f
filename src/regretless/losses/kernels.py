"""The losses and their slopes, for compiled code.

The kind is a number, not a type, so a rule is compiled once for all losses.
"""

import math
from typing import Any, NamedTuple

from regretless.core.compiling import kernel
from regretless.core.protocol import Cell
from regretless.core.rounding import difference

SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG = range(5)

LEAST_PROBABILITY = 1e-9
"""Below this the log loss follows its tangent, so that it stays finite and convex."""
LARGEST_VALUE = 1e50
"""The largest forecast or outcome whose squared regrets cannot overflow."""


class LossState(NamedTuple):
    """It is in the learner's buffer, so that each quantile level can have its own loss."""

    kind: Cell
    level: Cell

    def value(self, forecast: float, outcome: float) -> float:
        error = difference(forecast, outcome)
        if self.kind[0] == SQUARE:
            return error * error
        if self.kind[0] == LOG:
            return outcome * _surprise(forecast) + (1.0 - outcome) * _surprise(1.0 - forecast)
        return error * self.slope(forecast, outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        """A subgradient of the loss in the forecast."""
        error = difference(forecast, outcome)
        if self.kind[0] == SQUARE:
            return 2.0 * error
        if self.kind[0] == PINBALL:
            level: float = self.level[0]
            return 1.0 - level if error > 0.0 else -level
        if self.kind[0] == LOG:
            against = (1.0 - outcome) / max(1.0 - forecast, LEAST_PROBABILITY)
            return difference(against, outcome / max(forecast, LEAST_PROBABILITY))
        sign = 1.0 if error > 0.0 else -1.0 if error < 0.0 else 0.0
        return sign if self.kind[0] == ABSOLUTE else sign / abs(outcome)

    def per_unit(self, unit: float) -> float:
        """The factor that frees a loss of the data's unit; 0 for data that has shown no size."""
        if self.kind[0] == LOG or self.kind[0] == PERCENTAGE:
            return 1.0
        size = unit * unit if self.kind[0] == SQUARE else unit
        return 1.0 / size if size > 1e-280 else 0.0


@kernel
def refuses_forecast(kind: int, forecast: Any) -> Any:
    """NaN passes, as a sleeping expert. Like `refuses_outcome`, it also takes NumPy arrays."""
    unlikely = (kind == LOG) & ((forecast < 0.0) | (forecast > 1.0))
    return unlikely | (abs(forecast) > LARGEST_VALUE)


@kernel
def refuses_outcome(kind: int, outcome: Any) -> Any:
    vanishing = (kind == PERCENTAGE) & (abs(outcome) < 1.0 / LARGEST_VALUE)
    return vanishing | refuses_forecast(kind, outcome)


@kernel
def _surprise(probability: float) -> float:
    floored = max(probability, LEAST_PROBABILITY)
    return (floored - probability) / LEAST_PROBABILITY - math.log(floored)
