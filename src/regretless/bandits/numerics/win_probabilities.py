"""The chance that each of several independent draws is the highest: Thompson's probabilities.

P(k wins) = ∫ f_k Π_{j≠k} F_j. The integral is swept from the top down in Gauss–Legendre panels,
each as narrow as the narrowest posterior that it meets; the same nodes give every F_j.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial import legendre

from regretless.core.compiling import larger
from regretless.core.protocol import Scratch, Vector

_ORDER = 10
_ROOTS, _DOUBLE_WEIGHTS = legendre.leggauss(_ORDER)
_NODES, _WEIGHTS = (_ROOTS + 1) / 2, _DOUBLE_WEIGHTS / 2
_UP_TO_NODE = np.ascontiguousarray(
    legendre.legval(
        _ROOTS, legendre.legint(np.linalg.inv(legendre.legvander(_ROOTS, _ORDER - 1)), lbnd=-1)
    ).T
    / 2
)
"""Row i integrates a function, known at the nodes of [0, 1], from 0 to node i."""
_NEGLIGIBLE = 1e-16
_BOTTOM, _TOP, _STRIDE, _MASS_ABOVE = 0, 1, 2, 3


class Family(Protocol):
    """A kind of posterior with two parameters, on any axis that keeps the order of draws."""

    def extent(self, first: float, second: float) -> tuple[float, float, float]:
        """The bottom and top of all but a negligible mass, and the widest panel that will do."""

    def densities(self, first: float, second: float, points: Vector, values: Vector) -> None:
        """Set `values` to the density at each of `points`."""


class WinProbabilities(NamedTuple):
    family: Family
    extents: Scratch
    """A row for each arm: its extent, and its mass above the sweep."""
    ratios: Scratch
    """A row for each arm: f/F at the panel's nodes."""
    panel: Scratch

    def integrate(self, firsts: Vector, seconds: Vector, chances: Vector) -> None:
        """Set each arm's chance of winning. An arm whose first parameter is NaN stays out."""
        extents, end, edge = self.extents, -math.inf, -math.inf
        for k in range(len(chances)):
            bottom, top, stride = -math.inf, -math.inf, math.inf
            if not math.isnan(firsts[k]):
                bottom, top, stride = self.family.extent(firsts[k], seconds[k])
            extents[k, _BOTTOM], extents[k, _TOP], extents[k, _STRIDE] = bottom, top, stride
            extents[k, _MASS_ABOVE] = chances[k] = 0.0
            end, edge = larger(end, bottom), larger(edge, top)
        above = math.inf
        while end < edge < above:  # the sweep ends even if it cannot move
            width = math.inf
            for k in range(len(chances)):
                width = min(width, larger(edge - extents[k, _TOP], extents[k, _STRIDE]))
            self.sweep_panel(firsts, seconds, edge, width, chances)
            above, edge = edge, edge - width
        total = 0.0
        for k in range(len(chances)):
            chances[k] = 0.0 if math.isnan(firsts[k]) else larger(chances[k], _NEGLIGIBLE)
            total += chances[k]
        for k in range(len(chances)):
            chances[k] = min(chances[k] / total, 1.0)

    def sweep_panel(
        self, firsts: Vector, seconds: Vector, edge: float, width: float, chances: Vector
    ) -> None:
        points, density, all_below = self.panel[0], self.panel[1], self.panel[2]
        for i in range(_ORDER):
            points[i], all_below[i] = edge - width * _NODES[i], 1.0
        for k in range(len(chances)):
            if self.extents[k, _TOP] <= edge - width:
                continue
            self.family.densities(firsts[k], seconds[k], points, density)
            above = self.extents[k, _MASS_ABOVE]
            for i in range(_ORDER):
                below = 1.0 - above
                for j in range(_ORDER):
                    below -= width * _UP_TO_NODE[i, j] * density[j]
                below = larger(below, _NEGLIGIBLE)
                all_below[i] *= below
                self.ratios[k, i] = density[i] / below
                self.extents[k, _MASS_ABOVE] += width * _WEIGHTS[i] * density[i]
        for k in range(len(chances)):
            if self.extents[k, _TOP] > edge - width:
                for i in range(_ORDER):
                    chances[k] += width * _WEIGHTS[i] * self.ratios[k, i] * all_below[i]


def fresh_win_probabilities(family: Family, arms: int) -> WinProbabilities:
    return WinProbabilities(
        family, np.zeros((arms, 4)), np.zeros((arms, _ORDER)), np.zeros((3, _ORDER))
    )
