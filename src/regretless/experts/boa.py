"""Bernstein online aggregation."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.protocol import PerAction, Setting, Vector
from regretless.core.vectors import shrink
from regretless.experts.exponential_weights import exponentiate
from regretless.experts.mixture import TANGENT
from regretless.experts.protocol import TINY
from regretless.experts.rule import ExpertRule
from regretless.experts.second_order import Rates, fresh_rates


class BOAState(NamedTuple):
    gain: PerAction
    """Σ (r − rate · r²)."""
    rates: Rates
    prior: Setting

    def act(self, advice: Vector, ticket: Vector) -> None:
        for k in range(len(advice)):
            ticket[k] = self.rates.rate(k) * self.gain[k]
        exponentiate(ticket, 1.0, advice, ticket)
        for k in range(len(advice)):
            ticket[k] *= self.prior[k] * self.rates.relative(k)

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        extent = self.rates.widen(regrets)
        if extent < TINY:
            return
        for k in range(len(regrets)):
            regret, rate = self.rates.advance(k, regrets[k], extent)
            self.gain[k] += regret * (1.0 - rate * regret)
        self.rates.extent[0] = extent

    def forget(self, keep: float) -> None:
        shrink(self.gain, keep)
        self.rates.forget(keep)

    def bounds(self) -> Vector:
        log_potential = math.log1p(self.prior @ self.rates.drift / math.e)
        return self.rates.bounds(log_potential - np.log(self.prior))

    def layout(self) -> list[int]:
        return list(range(len(self.gain)))


class BOA(ExpertRule):
    """Weigh each expert by prior · η · exp(η · Σ(r − η r²)). O(K) a round.

    r is a round's regret to the expert, and η = min(1/(2E), √(log(1/prior)/V)) its rate, with V
    the sum of its squared regrets. The regret is of order √(V log(1/prior)) + E log(1/prior).

    After Wintenberger (2017). For an unknown range the paper rounds each expert's E up to a power
    of 2, which depends on the units. Here E is the largest regret so far to any expert, and a
    round that raises it is scaled down to the old E. A prior above 1/2 counts as 1/2 in the rate.

    Args:
        actions: How many actions there are, or their names.
        prior: The first weights.

    >>> rule = BOA(2)
    >>> rule.learn([0, 1000])
    >>> rule.act().round(4)
    array([0.7311, 0.2689])
    """

    name = "boa"
    guarantee = "Regret of order √(V log K), V being the sum of squared regrets; any losses."
    charging = TANGENT

    def __init__(self, actions: checks.Actions, *, prior: checks.Prior = None) -> None:
        names = checks.action_names(actions)
        weights = checks.prior_weights(prior, names)
        rates = fresh_rates(-np.log(np.minimum(weights, 0.5)))
        super().__init__(
            names, BOAState(np.zeros(len(names)), rates, weights), weights, prior=prior
        )
