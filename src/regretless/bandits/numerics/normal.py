"""Choosing by draws from normal posteriors, whose parameters are in the ticket."""

import math
from typing import NamedTuple

from numpy.random import Generator

from regretless.bandits.protocol import ARM, DETAILS, PROBABILITY, Mask
from regretless.core.compiling import kernel, larger
from regretless.core.protocol import Vector

_SQRT_TAU = math.sqrt(math.tau)
_FINEST_SHARE, _FINEST = 1e-9, 1e-150


class Normal(NamedTuple):
    deviations: float = 7.0

    def extent(self, mean: float, sigma: float) -> tuple[float, float, float]:
        return mean - self.deviations * sigma, mean + self.deviations * sigma, 1.2 * sigma

    def densities(self, mean: float, sigma: float, points: Vector, values: Vector) -> None:
        for i in range(len(points)):
            distance = (points[i] - mean) / sigma
            values[i] = math.exp(-0.5 * distance * distance) / (_SQRT_TAU * sigma)


@kernel
def play_highest_draw(eligible: Mask, ticket: Vector, rng: Generator) -> int:
    """Draw for each eligible arm, apart from the others, and play the highest."""
    means, sigmas = ticket[DETAILS:], ticket[DETAILS + len(eligible) :]
    arm, best = 0, -math.inf
    for k in range(len(eligible)):
        if not eligible[k]:
            means[k] = math.nan
            continue
        # A deviation that is lost in rounding would give every tie to the first arm.
        sigmas[k] = larger(sigmas[k], _FINEST_SHARE * abs(means[k]) + _FINEST)
        drawn = means[k] + sigmas[k] * rng.standard_normal()
        if drawn > best:
            arm, best = k, drawn
    ticket[ARM], ticket[PROBABILITY] = arm, math.nan
    return arm
