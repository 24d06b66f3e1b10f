"""Fixed share."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.compiling import larger
from regretless.core.exponential import exp_of_negative
from regretless.core.protocol import Cell, PerAction, Setting, Vector, cell
from regretless.core.vectors import shrink
from regretless.experts.exponential_weights import exponentiate, hoeffding_gap
from regretless.experts.rule import ExpertRule


class FixedShareState(NamedTuple):
    log_weights: PerAction
    rounds: Cell
    gap: Cell
    prior: Setting
    rate: float
    share: float

    def act(self, advice: Vector, ticket: Vector) -> None:
        exponentiate(self.log_weights, 1.0, advice, ticket)

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        logs, lead, total = self.log_weights, -math.inf, 0.0
        for k in range(len(logs)):
            logs[k] += self.rate * regrets[k]
            lead = larger(lead, logs[k])
        for k in range(len(logs)):
            logs[k] -= lead
            total += exp_of_negative(logs[k])
        kept, shared = np.log((1.0 - self.share) / total), np.log(self.share / len(logs))
        for k in range(len(logs)):
            logs[k] = np.logaddexp(kept + logs[k], shared)
        self.gap[0] += hoeffding_gap(regrets, self.rate)
        self.rounds[0] += 1.0

    def forget(self, keep: float) -> None:
        shrink(self.log_weights, keep)

    def bounds(self) -> Vector:
        staying = 1.0 - self.share + self.share / len(self.prior)
        log_path = np.log(self.prior) + float(self.rounds[0]) * math.log(staying)
        return float(self.gap[0]) - log_path / self.rate

    def layout(self) -> list[int]:
        return list(range(len(self.prior)))


class FixedShare(ExpertRule):
    """Hedge that spreads a share of the weight evenly after each round. O(K) a round.

    No action is ever written off, so it tracks a best action that changes. The regret to action k
    is at most Hedge's plus T · log(1/(1 − share + share/K))/rate.
    After Herbster and Warmuth (1998).

    Args:
        actions: How many actions there are, or their names.
        rate: The rate, in units of 1/loss. The default suits losses in [0, 1].
        share: The part of the weight that is spread; about one over the rounds between switches.
        prior: The first weights.

    >>> import math
    >>> rule = FixedShare(2, rate=math.log(2), share=0.1)
    >>> rule.learn([0, 1])
    >>> rule.act().round(4)
    array([0.65, 0.35])
    """

    name = "fixed_share"
    guarantee = "Regret ≤ Hedge's plus about share · T/rate; tracks a best action that changes."

    def __init__(
        self,
        actions: checks.Actions,
        rate: float = 1.0,
        share: float = 0.01,
        *,
        prior: checks.Prior = None,
    ) -> None:
        names = checks.action_names(actions)
        weights = checks.prior_weights(prior, names)
        rate = checks.number("rate", rate, above=0)
        share = checks.number("share", share, least=0, most=1)
        rule = FixedShareState(np.log(weights), cell(), cell(), weights, rate, share)
        super().__init__(names, rule, weights, rate=rate, share=share, prior=prior)
