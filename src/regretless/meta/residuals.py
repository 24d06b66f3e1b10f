"""Predicting a forecast's error from its recent errors, and judging how far to trust that."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core.protocol import Cell, Vector, cell
from regretless.core.vectors import shrink
from regretless.experts.protocol import TINY

_LARGEST_CORRECTION = 1.5
"""In root mean square errors."""
_STANDARD_ERRORS = 1.5
_PATIENCE = 10.0
"""After this many blocks, half of what the evidence supports is used."""

COUNT, BLOCKS, SQUARED_ERROR, ABSOLUTE_ERROR, ABSOLUTE_PULL, AA, AB, BB, AP, BP, SUMS = range(11)
MEAN_A, MEAN_B, MEAN_PULL, MEANS = range(4)


class Regression(NamedTuple):
    """A discounted ridge regression of the loss's pull on an intercept and two features, a and b.

    The pull is minus the loss's slope. Turned back into the forecast's units it is the error under
    square loss, and under any other loss a Newton step.
    """

    sums: Vector
    """By the names above; the products are of deviations from the means."""
    means: Vector

    def predict(self, a: float, b: float) -> float:
        sums, means = self.sums, self.means
        if sums[ABSOLUTE_PULL] < TINY:
            return 0.0
        # The penalty is worth one block of data, on features that are scaled to be alike.
        shrinkage = sums[BLOCKS] / (sums[BLOCKS] + 1.0)
        # b is a difference from a, so its rounding is of a's size too.
        per_a, per_b = self.per_unit(AA, means[MEAN_A]), self.per_unit(BB, means[MEAN_A])
        overlap = shrinkage * sums[AB] * per_a * per_b
        on_a, on_b = sums[AP] * per_a, sums[BP] * per_b
        slopes = (a - means[MEAN_A]) * per_a * (on_a - overlap * on_b)
        slopes += (b - means[MEAN_B]) * per_b * (on_b - overlap * on_a)
        pull = shrinkage * (means[MEAN_PULL] + slopes / (1.0 - overlap * overlap))
        limit = _LARGEST_CORRECTION * math.sqrt(sums[SQUARED_ERROR] / sums[COUNT])
        correction: float = pull * (sums[ABSOLUTE_ERROR] / sums[ABSOLUTE_PULL])
        return min(max(correction, -limit), limit)

    def per_unit(self, squares: int, size: float) -> float:
        """1/√Σ deviation², or 0 for a feature that varies by no more than rounding."""
        varies = self.sums[squares] > 1e-24 * size * size * self.sums[COUNT] + TINY
        return 1.0 / math.sqrt(self.sums[squares]) if varies else 0.0

    def open_block(self, keep: float) -> None:
        shrink(self.sums, keep)
        self.sums[BLOCKS] += 1.0

    def learn(self, a: float, b: float, error: float, pull: float) -> None:
        sums, means = self.sums, self.means
        sums[COUNT] += 1.0
        sums[SQUARED_ERROR] += error * error
        sums[ABSOLUTE_ERROR] += abs(error)
        sums[ABSOLUTE_PULL] += abs(pull)
        a, b, pull = a - means[MEAN_A], b - means[MEAN_B], pull - means[MEAN_PULL]
        newest = 1.0 / sums[COUNT]
        means[MEAN_A] += newest * a
        means[MEAN_B] += newest * b
        means[MEAN_PULL] += newest * pull
        sums[AA] += (1.0 - newest) * a * a
        sums[AB] += (1.0 - newest) * a * b
        sums[BB] += (1.0 - newest) * b * b
        sums[AP] += (1.0 - newest) * a * pull
        sums[BP] += (1.0 - newest) * b * pull


def fresh_regression() -> Regression:
    return Regression(np.zeros(SUMS), np.zeros(MEANS))


class Evidence(NamedTuple):
    """The record of the corrections that were proposed, each before its outcome was known.

    Applying the share g of each would have changed the loss by about −g · gain + g² · curvature.
    """

    gain: Cell
    curvature: Cell
    block_gain: Cell
    squared_gains: Cell
    """Of whole blocks, as the errors within one are alike."""
    blocks: Cell

    def trust(self) -> float:
        """The best share, were the gain as low as its standard error leaves likely."""
        doubt = _STANDARD_ERRORS * math.sqrt(self.squared_gains[0] + self.block_gain[0] ** 2)
        best = max(self.gain[0] - doubt, 0.0) / max(2.0 * self.curvature[0], TINY)
        return float(min(best, 1.0) * self.blocks[0] / (self.blocks[0] + _PATIENCE))

    def open_block(self) -> None:
        self.squared_gains[0] += self.block_gain[0] ** 2
        self.block_gain[0] = 0.0
        self.blocks[0] += 1.0

    def learn(self, gain: float, change_in_loss: float) -> None:
        self.gain[0] += gain
        self.block_gain[0] += gain
        self.curvature[0] += change_in_loss + gain


def fresh_evidence() -> Evidence:
    return Evidence(cell(), cell(), cell(), cell(), cell())
