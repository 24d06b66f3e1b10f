"""An exponential that vectorises, which `np.exp` in compiled code does not."""

import math

import numpy as np

from regretless.core.compiling.kernels import compiled_as, larger

_LOG_2 = math.log(2.0)
_TAYLOR = tuple(1.0 / math.factorial(power) for power in range(12, -1, -1))
_EXPONENT_BIAS = 1023
_MANTISSA_BITS = 52


def _by_series(x: float) -> float:
    """To a relative 1e-15·(1 + |x|). It is 0 from about -709 down."""
    doublings = larger(x / _LOG_2, -float(_EXPONENT_BIAS))
    whole = np.floor(doublings + 0.5)
    rest = (doublings - whole) * _LOG_2
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    bits = np.int64(np.int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS
    return series * float(np.int64(bits).view(np.float64))


@compiled_as(_by_series)
def exp_of_negative(x: float) -> float:
    """exp(x) for x ≤ 0."""
    return math.exp(x)
