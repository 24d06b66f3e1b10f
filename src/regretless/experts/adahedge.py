"""AdaHedge."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.compiling import larger
from regretless.core.exponential import exp_of_negative
from regretless.core.protocol import Cell, PerAction, Setting, Vector, cell
from regretless.core.vectors import shrink
from regretless.experts.exponential_weights import exponentiate
from regretless.experts.mixture import MEAN_LOSS
from regretless.experts.protocol import TINY
from regretless.experts.rule import ExpertRule


class AdaHedgeState(NamedTuple):
    regret: PerAction
    gap: Cell
    """The total mixability gap, Δ."""
    prior: Setting
    log_actions: float

    def act(self, advice: Vector, ticket: Vector) -> None:
        exponentiate(self.regret, self.rate(), advice, ticket)
        for k in range(len(advice)):
            ticket[k] *= self.prior[k]

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        # From the totals and not the weights, which may have underflowed to 0.
        before = self.soft_maximum()
        for k in range(len(regrets)):
            self.regret[k] += regrets[k]
        self.gap[0] += max(self.soft_maximum() - before, 0.0)

    def forget(self, keep: float) -> None:
        shrink(self.regret, keep)
        shrink(self.gap, keep)

    def rate(self) -> float:
        return self.log_actions / larger(self.gap[0], TINY)

    def soft_maximum(self) -> float:
        """log(Σ prior · exp(rate · regret)) / rate."""
        rate, lead, total = self.rate(), -math.inf, 0.0
        for k in range(len(self.regret)):
            lead = larger(lead, self.regret[k])
        if self.gap[0] == 0.0:
            return lead
        for k in range(len(self.regret)):
            total += self.prior[k] * exp_of_negative(rate * (self.regret[k] - lead))
        return lead + math.log(total) / rate

    def bounds(self) -> Vector:
        return float(self.gap[0]) * (1.0 - np.log(self.prior) / self.log_actions)

    def layout(self) -> list[int]:
        return list(range(len(self.regret)))


class AdaHedge(ExpertRule):
    """Hedge at the rate log K/Δ, where Δ is what hedging has cost so far. O(K) a round.

    It follows the leader while that works, hedges when it must, and is unchanged by the units of
    the losses. Its regret is at most 2Δ, or Δ(1 + log(1/prior_k)/log K) with a prior.
    After de Rooij, van Erven, Grünwald and Koolen (2014).

    Args:
        actions: How many actions there are, or their names.
        prior: The first weights.

    >>> rule = AdaHedge(2)
    >>> rule.learn([0, 1000])
    >>> rule.act().round(2)
    array([0.8, 0.2])
    """

    name = "adahedge"
    guarantee = "Regret ≤ twice the total mixability gap, of order √(T log K); any losses."
    charging = MEAN_LOSS

    def __init__(self, actions: checks.Actions, *, prior: checks.Prior = None) -> None:
        names = checks.action_names(actions)
        weights = checks.prior_weights(prior, names)
        rule = AdaHedgeState(np.zeros(len(names)), cell(), weights, math.log(max(len(names), 2)))
        super().__init__(names, rule, weights, prior=prior)
