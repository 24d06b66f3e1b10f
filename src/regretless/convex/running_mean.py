"""Follow the Leader for quadratic loss."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from regretless.convex.domains import DomainLike, as_domain
from regretless.convex.learner import ConvexLearner, numbers
from regretless.convex.protocol import Curvature, Lemma
from regretless.convex.region import Region
from regretless.core.protocol import SHARED, Cell, Scratch, Setting, Vector, cell
from regretless.core.vectors import copy_into


class MeanState(NamedTuple):
    mean: Vector
    point: Vector
    rounds: Cell
    excess: Cell
    """Our loss less that of the mean of all targets."""
    instability: Cell
    region: Region
    ones: Setting
    target: Scratch

    def act(self, ticket: Vector, rng: Generator) -> None:
        copy_into(ticket, self.point)

    def learn(self, ticket: Vector, gradient: Vector) -> None:
        self.rounds[0] += 1.0
        for i in range(len(gradient)):
            target = self.target[i] = ticket[i] - gradient[i]
            deviation = target - self.mean[i]
            self.mean[i] += deviation / self.rounds[0]
            self.excess[0] += (gradient[i] ** 2 - deviation * (target - self.mean[i])) / 2.0
        copy_into(self.point, self.mean)
        self.region.project(self.point, self.ones)
        for i in range(len(gradient)):
            ahead = self.point[i] - self.target[i]
            self.instability[0] += (ticket[i] - self.point[i]) * (gradient[i] + ahead) / 2.0

    def bound(self, curvature: Curvature) -> float:
        uncovered = max(1.0 - curvature.strong_convexity, 0.0) * self.region.diameter**2 / 2.0
        return float(self.instability[0] + self.rounds[0] * uncovered)

    def layout(self) -> list[int]:
        return [SHARED] * len(self.point)


class RunningMean(ConvexLearner):
    """Follow the Leader on the loss ½‖a − z‖²: play the mean of the targets z. O(d) a round.

    In a ball of radius V that holds every z, the regret is at most 4V²(log T + 1). The gradient
    is a − z; `learn_target` takes z itself. A mean outside the domain is projected onto it.

    Args:
        domain: A `Ball`, `Box` or `Simplex`. The first point is its centre.

    >>> from regretless.convex import Ball
    >>> leader = RunningMean(Ball(1))
    >>> leader.learn_target([1]), leader.learn_target([0])
    (None, None)
    >>> leader.act(), leader.lemma()
    (array([0.5]), Lemma(regret=0.75, instability=0.875))
    """

    name = "running_mean"
    guarantee = "Regret ≤ 4V²(log T + 1) on the loss ½‖a − z‖² with ‖z‖ ≤ V."
    state: MeanState

    def __init__(self, domain: DomainLike) -> None:
        domain = as_domain(domain)
        region, zeros = domain.region, np.zeros(domain.dimension)
        state = MeanState(zeros, region.centre, cell(), cell(), cell(), region, zeros + 1.0, zeros)
        super().__init__(domain, state)

    def learn_target(self, target: ArrayLike) -> None:
        """Learn a round whose loss was ½‖a − target‖²."""
        self.learn(self.act() - numbers("The target", target, self.domain.dimension))

    def lemma(self) -> Lemma:
        """The regret so far on the quadratic loss, and the lemma's limit on it."""
        state = self.state
        outside = state.rounds[0] * np.sum((state.point - state.mean) ** 2) / 2.0
        return Lemma(float(state.excess[0] - outside), float(state.instability[0]))
