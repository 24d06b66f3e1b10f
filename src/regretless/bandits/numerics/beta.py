"""The Beta distribution, for Thompson sampling."""

import math
from typing import NamedTuple

from regretless.core.compiling import kernel
from regretless.core.protocol import Vector

_HALF_LOG_TAU = 0.5 * math.log(math.tau)


class LogOdds(NamedTuple):
    """The log-odds of a Beta(a, b) draw, whose density is smooth and has one peak for any a, b."""

    deviations: float = 6.5
    tail: float = 20.0

    def extent(self, a: float, b: float) -> tuple[float, float, float]:
        mode, sigma = math.log(a / b), math.sqrt(1.0 / a + 1.0 / b)
        reach = self.deviations * sigma
        return mode - reach - self.tail / a, mode + reach + self.tail / b, 1.2 * min(sigma, 1.0)

    def densities(self, a: float, b: float, points: Vector, values: Vector) -> None:
        # Measured from the peak, so that nothing large cancels after billions of pulls.
        mode, mean = math.log(a / b), a / (a + b)
        log_peak = 0.5 * math.log(mean * b) - _HALF_LOG_TAU
        log_peak += _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)
        side, near, share = (1.0, a, mean) if a < b else (-1.0, b, b / (a + b))
        for i in range(len(points)):
            offset = side * (points[i] - mode)
            fall = (a + b) * math.log1p(share * math.expm1(offset)) - near * offset
            values[i] = math.exp(log_peak - fall)


@kernel
def _stirling_error(x: float) -> float:
    """log Γ(x) less Stirling's approximation of it."""
    if x > 100.0:
        return (1.0 - 1.0 / (30.0 * x * x)) / (12.0 * x)
    return math.lgamma(x) - (x - 0.5) * math.log(x) + x - _HALF_LOG_TAU
