"""A small ridge regression that predicts a forecast's error, and counts evidence in rounds."""

from typing import NamedTuple

import numpy as np

from regretless.core.protocol import Scratch, Vector
from regretless.core.vectors import copy_into, factorise, solve

FEATURES = 4
_ROUNDS, _TARGET_SQUARES, _MISS_SQUARES, _LAG, _CLOCK = range(5)
_KEEP = 0.999
_PRIOR_ROUNDS = 50.0
"""A feature is expected to explain one part in this many of the error's variance."""
_SELF_TRUST = 3.0
"""A large coefficient widens its own prior, so that a strong effect is soon used in full."""
_LEAST_FEATURE = 0.01
"""A feature's mean square counts as at least this share of the error's."""


class ErrorRegression(NamedTuple):
    """Each array has two rows: the sums over the closed rounds, and those of the open one."""

    gram: Vector
    moments: Vector
    scores: Vector
    """Closed: Σ (a round's mean of feature · miss)². Open: Σ feature · miss."""
    sums: Vector
    coefficients: Vector
    factor: Scratch

    def predict(self, features: Vector) -> float:
        total = 0.0
        for i in range(FEATURES):
            total += self.coefficients[i] * features[i]
        return total

    def clock(self) -> float:
        return float(self.sums[0, _CLOCK])

    def learn(
        self, features: Vector, target: float, miss: float, weight: float, stamp: float
    ) -> None:
        """`miss` is what our own prediction left of the target, and `stamp` the clock then."""
        for i in range(FEATURES):
            weighted = weight * features[i]
            self.moments[1, i] += weighted * target
            self.scores[1, i] += weighted * miss
            for j in range(i + 1):
                self.gram[1, i, j] += weighted * features[j]
        self.sums[1, _ROUNDS] += 1.0
        self.sums[1, _TARGET_SQUARES] += weight * target * target
        self.sums[1, _MISS_SQUARES] += weight * miss * miss
        self.sums[1, _LAG] += self.clock() - stamp

    def end_round(self) -> None:
        if not self.sums[1, _ROUNDS]:
            return
        share = 1.0 / self.sums[1, _ROUNDS]
        for i in range(FEATURES):
            self.moments[0, i] = _KEEP * self.moments[0, i] + share * self.moments[1, i]
            self.scores[0, i] = _KEEP * self.scores[0, i] + (share * self.scores[1, i]) ** 2
            self.moments[1, i] = self.scores[1, i] = 0.0
            for j in range(i + 1):
                self.gram[0, i, j] = _KEEP * self.gram[0, i, j] + share * self.gram[1, i, j]
                self.gram[1, i, j] = 0.0
        for i in range(_CLOCK):
            self.sums[0, i], self.sums[1, i] = (
                _KEEP * self.sums[0, i] + share * self.sums[1, i],
                0.0,
            )
        self.sums[0, _CLOCK] += 1.0
        if self.sums[0, _TARGET_SQUARES] > 1e-200:
            self.fit()

    def fit(self) -> None:
        """Each penalty is the feature's noise over the prior variance of its coefficient.

        The noise is measured from round to round. So many series that err independently are strong
        evidence, and many that err together count as one. Forecasts that overlap count for less.
        """
        rounds, total = self.sums[0, _ROUNDS], self.sums[0, _TARGET_SQUARES]
        overlap = 1.0 + self.sums[0, _LAG] / rounds
        least_noise = (0.1 * self.sums[0, _MISS_SQUARES] + 1e-9 * total) / rounds
        for i in range(FEATURES):
            size = self.gram[0, i, i] + _LEAST_FEATURE * total
            noise = overlap * np.sqrt(overlap) * (0.9 * self.scores[0, i] / size + least_noise)
            prior = total / (_PRIOR_ROUNDS * size) + _SELF_TRUST * self.coefficients[i] ** 2
            copy_into(self.factor[i], self.gram[0, i])
            self.factor[i, i] += noise / prior
        copy_into(self.coefficients, self.moments[0])
        factorise(self.factor)
        solve(self.factor, self.coefficients)


def fresh_regression() -> ErrorRegression:
    pairs, square = np.zeros((2, FEATURES)), np.zeros((FEATURES, FEATURES))
    return ErrorRegression(
        np.stack([square, square]), pairs, pairs, np.zeros((2, 5)), np.zeros(FEATURES), square
    )
