"""The ball, the box and the simplex, for compiled code.

The shape is a number, not a type, so a learner is compiled once for all three.
"""

import math
from typing import NamedTuple

from regretless.core.protocol import Setting, Vector
from regretless.core.vectors import dot

BALL, BOX, SIMPLEX = range(3)

MOST_NEWTON_STEPS = 100
ON_THE_SPHERE = 1e-13
"""How near to the radius a norm must come, relatively, to count as equal."""


class Region(NamedTuple):
    shape: int
    lower: Setting
    upper: Setting
    """`lower` and `upper` are the corners of the smallest box around the region."""
    centre: Setting
    radius: float
    """The distance from the centre to the farthest point."""
    diameter: float

    def project(self, point: Vector, metric: Vector) -> None:
        """Move `point` to the x of the region with the least Σ metric · (x − point)²."""
        if self.shape == BALL:
            self.onto_ball(point, metric)
        elif self.shape == SIMPLEX:
            self.onto_simplex(point, metric)
        self.clip_and_rescale(point)

    def clip_and_rescale(self, point: Vector) -> None:
        """The projection onto a box. For the other shapes it only removes rounding errors."""
        if self.shape == BALL:
            size = max(math.sqrt(dot(point, point)) / self.radius, 1.0)
        else:
            size = 0.0
            for i in range(len(point)):
                point[i] = min(max(point[i], self.lower[i]), self.upper[i])
                size += point[i]
        if self.shape != BOX:
            for i in range(len(point)):
                point[i] /= size

    def onto_ball(self, point: Vector, metric: Vector) -> None:
        """x = point · metric/(metric + λ). Newton's method on 1/‖x‖ rises to λ from 0."""
        largest = 0.0
        for i in range(len(point)):
            largest = max(largest, abs(point[i]))
        # In this unit no square overflows.
        unit, multiplier = max(largest, self.radius), 0.0
        for _ in range(MOST_NEWTON_STEPS):
            square = slope = 0.0
            for i in range(len(point)):
                x = point[i] / unit * (metric[i] / (metric[i] + multiplier))
                square += x * x
                slope += x * x / (metric[i] + multiplier)
            excess = math.sqrt(square) * (unit / self.radius) - 1.0
            if excess <= ON_THE_SPHERE or slope == 0.0:
                break
            multiplier += excess * square / slope
        for i in range(len(point)):
            point[i] *= metric[i] / (metric[i] + multiplier)

    def onto_simplex(self, point: Vector, metric: Vector) -> None:
        """x = max(point − λ/metric, 0). Each pass drops what the last λ would make negative."""
        # Counting λ from the largest metric · point keeps the 1 from being lost beside a huge step.
        top, multiplier = -math.inf, -math.inf
        for i in range(len(point)):
            point[i] *= metric[i]
            top = max(top, point[i])
        for i in range(len(point)):
            point[i] -= top
        for _ in range(len(point) + 1):
            total, inverse_metric_sum = -1.0, 0.0
            for i in range(len(point)):
                if point[i] > multiplier:
                    total += point[i] / metric[i]
                    inverse_metric_sum += 1.0 / metric[i]
            if total / inverse_metric_sum <= multiplier:
                break
            multiplier = total / inverse_metric_sum
        for i in range(len(point)):
            point[i] = (point[i] - multiplier) / metric[i]

    def cheapest(self, costs: Vector, point: Vector) -> None:
        norm, least = math.sqrt(dot(costs, costs)), 0
        for i in range(len(costs)):
            least = i if costs[i] < costs[least] else least
        for i in range(len(costs)):
            if self.shape == BALL:
                point[i] = -self.radius * (costs[i] / norm) if norm > 0.0 else 0.0
            elif self.shape == BOX:
                point[i] = self.lower[i] if costs[i] > 0.0 else self.upper[i]
            else:
                point[i] = 1.0 if i == least else 0.0
