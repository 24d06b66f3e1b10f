"""Projection in the norm of a full matrix: the x of a region with the least (x − y)ᵀA(x − y)."""

import math
from typing import NamedTuple

import numpy as np

from regretless.convex.region import BALL, BOX, MOST_NEWTON_STEPS, ON_THE_SPHERE, SIMPLEX, Region
from regretless.core.protocol import Scratch, Vector
from regretless.core.vectors import copy_into, dot, factorise, solve

_ROUNDING = 1e-12


class Projector(NamedTuple):
    region: Region
    factor: Scratch
    move: Scratch
    spare: Scratch
    free: Scratch
    """1 for a coordinate that is not fixed at a bound."""

    def project(self, matrix: Vector, target: Vector, point: Vector) -> None:
        """Move `point`, which is in the region, to the projection of `target`."""
        if self.contains(target):
            copy_into(point, target)
        elif self.region.shape == BALL:
            self.onto_ball(matrix, target, point)
        else:
            self.onto_polytope(matrix, target, point)
        self.region.clip_and_rescale(point)

    def contains(self, target: Vector) -> bool:
        region = self.region
        if region.shape == BALL:
            return dot(target, target) <= region.radius**2
        inside = region.shape == BOX
        for i in range(len(target)):
            inside = inside and region.lower[i] <= target[i] <= region.upper[i]
        return inside

    def onto_ball(self, matrix: Vector, target: Vector, point: Vector) -> None:
        """x = (A + λI)⁻¹Ay. Newton's method on 1/‖x‖ rises to λ from 0."""
        multiplier = 0.0
        for _ in range(MOST_NEWTON_STEPS):
            for i in range(len(point)):
                copy_into(self.factor[i], matrix[i])
                self.factor[i, i] += multiplier
                point[i] = dot(matrix[i], target)
            factorise(self.factor)
            solve(self.factor, point)
            square = dot(point, point)
            excess = math.sqrt(square) / self.region.radius - 1.0
            if excess <= ON_THE_SPHERE:
                break
            copy_into(self.spare, point)
            multiplier += excess * square / solve(self.factor, self.spare)

    def onto_polytope(self, matrix: Vector, target: Vector, point: Vector) -> None:
        """The active-set method: fix coordinates at the bounds they hit, and free them in turn."""
        lower, upper = self.region.lower, self.region.upper
        on_simplex = self.region.shape == SIMPLEX
        for i in range(len(point)):
            self.free[i] = lower[i] < point[i] and (on_simplex or point[i] < upper[i])
        for _ in range(10 * len(point) + 10):
            level = self.solve_free(matrix, target, point)
            length, blocking = 1.0, -1
            for i in range(len(point)):
                limit = lower[i] if self.move[i] < 0.0 else math.inf if on_simplex else upper[i]
                if self.move[i] != 0.0 and (limit - point[i]) / self.move[i] < length:
                    length, blocking = (limit - point[i]) / self.move[i], i
            for i in range(len(point)):
                point[i] += length * self.move[i]
            if blocking >= 0:
                point[blocking] = lower[blocking] if self.move[blocking] < 0.0 else upper[blocking]
                self.free[blocking] = 0.0
            elif not self.release_constraint(matrix, target, point, level):
                break

    def solve_free(self, matrix: Vector, target: Vector, point: Vector) -> float:
        """Set `move` to the best move of the free coordinates; return their slope at its end."""
        for i in range(len(point)):
            for j in range(i):
                self.factor[i, j] = matrix[i, j] * self.free[i] * self.free[j]
            self.factor[i, i] = matrix[i, i]
            self.move[i] = -self.slope(matrix[i], target, point)[0] * self.free[i]
        factorise(self.factor)
        solve(self.factor, self.move)
        if self.region.shape != SIMPLEX:
            return 0.0
        copy_into(self.spare, self.free)
        level = -dot(self.free, self.move) / solve(self.factor, self.spare)
        alone = dot(self.free, self.free) == 1.0
        for i in range(len(point)):
            self.move[i] = 0.0 if alone else self.move[i] + level * self.spare[i]
        return level

    def release_constraint(
        self, matrix: Vector, target: Vector, point: Vector, level: float
    ) -> bool:
        """Free the fixed coordinate whose multiplier is the most negative, if any is negative."""
        worst, chosen = 0.0, -1
        for i in range(len(point)):
            if self.free[i] == 0.0:
                slope, noise = self.slope(matrix[i], target, point)
                violation = level - slope if point[i] <= self.region.lower[i] else slope - level
                if violation > max(worst, noise):
                    worst, chosen = violation, i
        if chosen >= 0:
            self.free[chosen] = 1.0
        return chosen >= 0

    def slope(self, row: Vector, target: Vector, point: Vector) -> tuple[float, float]:
        """One coordinate of A(x − y), and how much of it may be rounding."""
        total = size = 0.0
        for j in range(len(point)):
            term = row[j] * (point[j] - target[j])
            total += term
            size += abs(term)
        return total, _ROUNDING * size


def fresh_projector(region: Region) -> Projector:
    size = len(region.centre)
    return Projector(region, np.zeros((size, size)), np.zeros(size), np.zeros(size), np.zeros(size))
