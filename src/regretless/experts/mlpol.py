"""MLpol: polynomial weights with a rate for each expert."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.compiling import larger
from regretless.core.protocol import Cell, PerAction, Setting, Vector, cell
from regretless.core.rounding import difference
from regretless.core.vectors import shrink
from regretless.experts.mixture import TANGENT
from regretless.experts.protocol import TINY
from regretless.experts.rule import ExpertRule


class MLpolState(NamedTuple):
    regret: PerAction
    squares: PerAction
    largest_square: Cell
    growth: Cell
    """What not knowing the range in advance adds to the bound."""
    prior: Setting

    def act(self, advice: Vector, ticket: Vector) -> None:
        floor = larger(self.largest_square[0], TINY)
        for k in range(len(advice)):
            ticket[k] = self.prior[k] * larger(self.regret[k], 0.0) / (self.squares[k] + floor)

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        before = largest = self.largest_square[0]
        for k in range(len(regrets)):
            regret = regrets[k]
            self.regret[k] = difference(self.regret[k], -regret)  # Its sign decides a weight.
            self.squares[k] += regret * regret
            largest = larger(largest, regret * regret)
        if largest > before > 0.0:
            self.growth[0] += largest / before - 1.0 + math.log2(largest / before)
        self.largest_square[0] = largest

    def forget(self, keep: float) -> None:
        shrink(self.regret, keep)
        shrink(self.squares, keep * keep)
        shrink(self.largest_square, keep * keep)

    def bounds(self) -> Vector:
        floor = max(float(self.largest_square[0]), TINY)
        potential = 0.5 + self.growth[0] + self.prior @ np.log2(1.0 + self.squares / floor)
        return math.sqrt(potential) * np.sqrt((floor + self.squares) / self.prior)

    def layout(self) -> list[int]:
        return list(range(len(self.regret)))


class MLpol(ExpertRule):
    """Weigh each expert by prior · max(R, 0)/(V + B). O(K) a round.

    R is our total regret to the expert, V the sum of the squares of its terms, and B the largest
    such square for any expert. While no regret is positive the weights are the prior.

    After Gaillard, Stoltz and van Erven (2014), with two departures. B stands for the paper's 1,
    as in the R package opera, which frees the rule from the units of the losses. And there is a
    prior. docs/bounds.md proves the bound for this variant, of order √(K V log T).

    Args:
        actions: How many actions there are, or their names.
        prior: The first weights, and a factor on all later ones.

    >>> rule = MLpol(3)
    >>> rule.learn([0, 1, 5])
    >>> rule.act().round(3)
    array([0.606, 0.394, 0.   ])
    """

    name = "mlpol"
    guarantee = "Regret of order √(K V log T), V being the sum of squared regrets; any losses."
    charging = TANGENT

    def __init__(self, actions: checks.Actions, *, prior: checks.Prior = None) -> None:
        names = checks.action_names(actions)
        weights = checks.prior_weights(prior, names)
        rule = MLpolState(np.zeros(len(names)), np.zeros(len(names)), cell(), cell(), weights)
        super().__init__(names, rule, weights, prior=prior)
