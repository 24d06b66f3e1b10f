"""Follow the perturbed leader."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from regretless.convex.domains import Domain, DomainLike, as_domain
from regretless.convex.learner import ConvexLearner
from regretless.convex.protocol import Curvature, Oracle
from regretless.convex.routes import Routes
from regretless.convex.step_size import StepSize, fresh_step_size
from regretless.core.protocol import SHARED, Scratch, Vector


class PerturbedState(NamedTuple):
    total: Vector
    pace: StepSize
    oracle: Oracle
    costs: Scratch

    def act(self, ticket: Vector, rng: Generator) -> None:
        rate = self.pace.rate()
        for i in range(len(self.total)):
            self.costs[i] = self.total[i] + rng.random() / rate
        self.oracle.cheapest(self.costs, ticket)

    def learn(self, ticket: Vector, gradient: Vector) -> None:
        length = largest = 0.0
        for i in range(len(gradient)):
            self.total[i] += gradient[i]
            length += abs(gradient[i])
            largest = max(largest, abs(gradient[i]))
        # The round changes the leader with a chance of at most rate · length.
        most_lost = self.pace.complexity * largest
        self.pace.cost[0] += most_lost * min(self.pace.rate() * length, 1.0)
        self.pace.squares[0] += largest * length

    def bound(self, curvature: Curvature) -> float:
        return self.pace.bound()

    def layout(self) -> list[int]:
        return [SHARED] * len(self.total)


class PerturbedLeader(ConvexLearner):
    """Add a fresh draw from [0, 1/rate] to each total cost, and play the cheapest action.

    A round costs one call of a linear oracle, such as a shortest path, however many actions there
    are. On linear losses fixed in advance, the mean regret over its draws is at most
    D/η_T + D Σ η_t ‖g_t‖₁ ‖g_t‖∞, where D is the largest ℓ₁ distance between two actions. The
    default rate is 1/√(2 Σ ‖g‖₁ ‖g‖∞). After Kalai and Vempala (2005).

    Args:
        domain: `Routes`, whose gradient is the time of each road; or a `Ball`, `Box` or `Simplex`.
        rate: A fixed rate.
        horizon: The number of rounds T, for the rate 1/√T, which suits gradients with ‖g‖₁ ≤ 1.
        seed: Fixes the draws.

    >>> routes = Routes([("home", "bridge"), ("bridge", "work"), ("home", "work")], "home", "work")
    >>> driver = PerturbedLeader(routes, rate=1, seed=1)
    >>> driver.learn([5, 5, 12])
    >>> routes.places(driver.act())
    ['home', 'bridge', 'work']
    """

    name = "ftpl"
    guarantee = "Mean regret of order D√(dT), D being the ℓ₁ diameter; linear losses."
    is_random = True

    def __init__(
        self,
        domain: Routes | DomainLike,
        rate: float | None = None,
        *,
        horizon: int | None = None,
        seed: int | None = None,
    ) -> None:
        if isinstance(domain, Mapping) and "roads" in domain:
            domain = Routes(**domain)
        actions: Routes | Domain = domain if isinstance(domain, Routes) else as_domain(domain)
        oracle: Oracle = actions.network if isinstance(actions, Routes) else actions.region
        zeros, diameter = np.zeros(actions.dimension), actions.l1_diameter
        pace = fresh_step_size(rate, horizon, diameter, cost_factor=diameter)
        state = PerturbedState(zeros, pace, oracle, zeros)
        super().__init__(actions, state, rate=rate, horizon=horizon, seed=seed)
