"""Online gradient descent."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from regretless.convex.domains import DomainLike, as_domain
from regretless.convex.learner import ConvexLearner
from regretless.convex.protocol import Curvature
from regretless.convex.region import Region
from regretless.convex.step_size import StepSize, fresh_step_size
from regretless.core.protocol import SHARED, Setting, Vector
from regretless.core.vectors import copy_into, dot


class DescentState(NamedTuple):
    point: Vector
    pace: StepSize
    region: Region
    ones: Setting

    def act(self, ticket: Vector, rng: Generator) -> None:
        copy_into(ticket, self.point)

    def learn(self, ticket: Vector, gradient: Vector) -> None:
        square = dot(gradient, gradient)
        self.pace.squares[0] += square
        rate = self.pace.rate()
        self.pace.cost[0] += rate * square / 2.0
        for i in range(len(gradient)):
            self.point[i] -= rate * gradient[i]
        self.region.project(self.point, self.ones)

    def bound(self, curvature: Curvature) -> float:
        return self.pace.bound()

    def layout(self) -> list[int]:
        return [SHARED] * len(self.point)


class GradientDescent(ConvexLearner):
    """Step against the gradient, and project onto the domain. O(d) a round.

    With D the domain's diameter, the regret is at most D²/(2η_T) + Σ η_t ‖g_t‖²/2. The default
    rate, η_t = D/√(2 Σ ‖g‖²), makes that D√(2 Σ ‖g‖²) in any units. After Zinkevich (2003).

    Args:
        domain: A `Ball`, `Box` or `Simplex`. The first point is its centre.
        rate: A fixed rate.
        horizon: The number of rounds T, for the rate D/√T, which suits gradients of norm 1.

    >>> from regretless.convex import Ball
    >>> learner = GradientDescent(Ball(2), rate=1)
    >>> learner.learn([3, -4])
    >>> learner.act().round(3)
    array([-0.6,  0.8])
    """

    name = "ogd"
    guarantee = "Regret ≤ D√(2 Σ ‖g‖²) on a domain of diameter D; convex losses."

    def __init__(
        self, domain: DomainLike, rate: float | None = None, *, horizon: int | None = None
    ) -> None:
        domain = as_domain(domain)
        region = domain.region
        pace = fresh_step_size(rate, horizon, region.diameter**2 / 2.0, cost_factor=0.5)
        state = DescentState(region.centre, pace, region, np.ones(domain.dimension))
        super().__init__(domain, state, rate=rate, horizon=horizon)
