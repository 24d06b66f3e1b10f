"""A ridge regression for each arm, on which the contextual policies are built."""

import math
from typing import NamedTuple

from regretless.core.protocol import Cell, PerAction, Scratch, Vector


class Regressions(NamedTuple):
    """Kept as triangular factors and updated by rotations, which stays accurate on unscaled and
    duplicated features, where an updated inverse does not."""

    factors: PerAction
    """For each arm, the upper triangular R with RᵀR = penalty · I + Σ x xᵀ."""
    targets: PerAction
    """For each arm, R⁻ᵀ Σ reward · x."""
    pulls: PerAction
    rounds: Cell
    row: Scratch
    alpha: float
    revisit: float

    def predict(self, arm: int, context: Vector) -> tuple[float, float]:
        """The optimistic prediction, and the width √(xᵀ(RᵀR)⁻¹x)."""
        factor, row, mean, variance = self.factors[arm], self.row, 0.0, 0.0
        self.load(context)
        for i in range(len(row)):
            solved = row[i] / factor[i, i]
            rest, factor_row = row[i + 1 :], factor[i, i + 1 :]
            for j in range(len(rest)):
                rest[j] -= solved * factor_row[j]
            mean += solved * self.targets[arm, i]
            variance += solved * solved
        width = math.sqrt(variance)
        revisit_bonus = math.log(max(self.rounds[0], 1.0)) / (self.pulls[arm] + 1.0)
        return mean + self.alpha * width + self.revisit * revisit_bonus, width

    def learn(self, arm: int, context: Vector, reward: float) -> None:
        factor, target, row = self.factors[arm], self.targets[arm], self.row
        self.load(context)
        for i in range(len(row)):
            length = math.sqrt(factor[i, i] ** 2 + row[i] ** 2)
            cos, sin = factor[i, i] / length, row[i] / length
            rest, factor_row = row[i:], factor[i, i:]
            for j in range(len(rest)):
                factor_row[j], rest[j] = (
                    cos * factor_row[j] + sin * rest[j],
                    cos * rest[j] - sin * factor_row[j],
                )
            target[i], reward = cos * target[i] + sin * reward, cos * reward - sin * target[i]
        self.pulls[arm] += 1.0
        self.rounds[0] += 1.0

    def load(self, context: Vector) -> None:
        """Put the context in the row. Any place after it is the intercept's."""
        self.row[len(self.row) - 1] = 1.0
        for i in range(len(context)):
            self.row[i] = context[i]
