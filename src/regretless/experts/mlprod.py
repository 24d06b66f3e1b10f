"""MLprod: multiplicative weights with a rate for each expert."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.protocol import Cell, PerAction, Setting, Vector, cell
from regretless.core.vectors import shrink
from regretless.experts.exponential_weights import exponentiate
from regretless.experts.mixture import TANGENT
from regretless.experts.protocol import TINY
from regretless.experts.rule import ExpertRule
from regretless.experts.second_order import Rates, fresh_rates


class MLprodState(NamedTuple):
    gain: PerAction
    """Σ log(1 + rate · r)/rate."""
    first_extent: Cell
    rates: Rates
    log_prior: Setting

    def act(self, advice: Vector, ticket: Vector) -> None:
        inverse_first_rate = 2.0 * max(self.first_extent[0], TINY)
        for k in range(len(advice)):
            ticket[k] = self.rates.rate(k) * (self.gain[k] + self.log_prior[k] * inverse_first_rate)
        exponentiate(ticket, 1.0, advice, ticket)
        for k in range(len(advice)):
            ticket[k] *= self.rates.relative(k)

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        is_first = self.rates.extent[0] < TINY
        extent = self.rates.widen(regrets)
        if extent < TINY:
            return
        if is_first:
            self.first_extent[0] = extent
        for k in range(len(regrets)):
            regret, rate = self.rates.advance(k, regrets[k], extent)
            self.gain[k] += math.log1p(rate * regret) / rate
        self.rates.extent[0] = extent

    def forget(self, keep: float) -> None:
        shrink(self.gain, keep)
        shrink(self.first_extent, keep)
        self.rates.forget(keep)

    def bounds(self) -> Vector:
        log_potential = math.log1p(self.rates.drift.sum() / math.e)
        start = -2.0 * float(self.first_extent[0]) * self.log_prior
        return start + self.rates.bounds(log_potential)

    def layout(self) -> list[int]:
        return list(range(len(self.gain)))


class MLprod(ExpertRule):
    """Weigh each expert by η · w, and after each round set w ← (w(1 + η r))^(η′/η). O(K) a round.

    r is the round's regret to the expert, and η′ = min(1/(2E), √(log K/V)) its next rate, with V
    the sum of its squared regrets. The regret is of order √(V log K) + E log K.

    This is Adapt-ML-Prod of Gaillard, Stoltz and van Erven (2014). The paper has losses in [0, 1]
    and 1 + V under the root. To be free of units, E is here the largest regret so far, the 1 is
    dropped, and a round that raises E is scaled down to the old E.

    Args:
        actions: How many actions there are, or their names.
        prior: The first weights.

    >>> rule = MLprod(2)
    >>> rule.learn([0, 1000])
    >>> rule.act().round(2)
    array([0.75, 0.25])
    """

    name = "mlprod"
    guarantee = "Regret of order √(V log K), V being the sum of squared regrets; any losses."
    charging = TANGENT

    def __init__(self, actions: checks.Actions, *, prior: checks.Prior = None) -> None:
        names = checks.action_names(actions)
        weights = checks.prior_weights(prior, names)
        rates = fresh_rates(np.full(len(names), math.log(max(len(names), 2))))
        rule = MLprodState(np.zeros(len(names)), cell(), rates, np.log(weights))
        super().__init__(names, rule, weights, prior=prior)
