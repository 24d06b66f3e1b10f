"""Cautious weights: exponential weights that move only as far as the evidence goes."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.compiling import kernel
from regretless.core.protocol import Cell, PerAction, Scratch, Setting, Vector, cell
from regretless.core.rounding import difference
from regretless.experts.exponential_weights import exponentiate
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import TINY, VALUE, WEIGHTS, Row, blend_layout
from regretless.experts.weighing import issue_weighted
from regretless.losses.kernels import LossState
from regretless.losses.named import parse_loss


@kernel
def row_regrets(
    loss: LossState, ticket: Vector, row: Row, outcome: float, gradient: bool, regrets: Vector
) -> None:
    """Our loss less each expert's, free of the data's unit; 0 for a sleeper."""
    issued, scale = ticket[VALUE], loss.per_unit(row.unit)
    ours, slope = loss.value(issued, outcome), loss.slope(issued, outcome)
    for k in range(len(regrets)):
        gap = difference(issued, row.forecasts[k])
        if math.isnan(gap) or gap == 0.0:
            regrets[k] = 0.0
        elif gradient:
            regrets[k] = scale * slope * gap
        else:
            regrets[k] = scale * difference(ours, loss.value(row.forecasts[k], outcome))


class CautiousState(NamedTuple):
    regret: PerAction
    variance: Cell
    open_regret: PerAction
    open_weight: PerAction
    open_rows: Cell
    loss: LossState
    prior: Setting
    regrets: Scratch
    rate: float
    keep: float
    gradient: bool

    def act(self, row: Row, ticket: Vector) -> None:
        rate = self.rate / math.sqrt(self.variance[0]) if self.variance[0] > TINY else 0.0
        scores = ticket[WEIGHTS:]
        exponentiate(self.regret, rate, row.forecasts, scores)
        for k in range(len(self.prior)):
            scores[k] *= self.prior[k]
        issue_weighted(row.forecasts, ticket, 0.0)

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        row_regrets(self.loss, ticket, row, outcome, self.gradient, self.regrets)
        for k in range(len(self.regrets)):
            self.open_regret[k] += self.regrets[k]
            self.open_weight[k] += ticket[WEIGHTS + k]
        self.open_rows[0] += 1.0

    def end_round(self, is_sampled: bool) -> None:
        if not self.open_rows[0]:
            return
        share, mean, variance = 1.0 / self.open_rows[0], 0.0, 0.0
        for k in range(len(self.regret)):
            mean += share * self.open_weight[k] * share * self.open_regret[k]
        for k in range(len(self.regret)):
            regret = share * self.open_regret[k]
            variance += share * self.open_weight[k] * difference(regret, mean) ** 2
            self.regret[k] = self.keep * self.regret[k] + regret
            self.open_regret[k] = self.open_weight[k] = 0.0
        self.variance[0] = self.keep * self.keep * self.variance[0] + variance
        self.open_rows[0] = 0.0

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return blend_layout(len(self.prior))


class Cautious(Forecaster):
    """Weigh each expert by prior · exp(rate · R/√V). O(K) a round.

    R is our regret to the expert, and V adds up the variance of each round's regrets under the
    weights, so R/√V is like a t statistic. The outcomes that arrive together count as one round.
    It stays near the prior among experts who differ only by chance.

    Args:
        experts: How many experts there are, or their names.
        rate: How far a standard error of evidence moves a log weight.
        memory: About how many rounds it remembers.
        gradient: Compete with the best mix of the experts, and not only with the best one.
        prior: The first weights.
        loss: The loss to lower.

    >>> rule = Cautious(2)
    >>> rule.learn(rule.predict([10, 14]), 10)
    >>> [round(weight, 2) for weight in rule.predict([10, 14]).weights.values()]
    [0.73, 0.27]
    """

    name = "cautious"
    guarantee = "None proven."

    def __init__(
        self,
        experts: checks.Actions,
        rate: float = 0.5,
        *,
        memory: float = 1000,
        gradient: bool = True,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        zeros = np.zeros(len(names))
        state = CautiousState(
            regret=zeros,
            variance=cell(),
            open_regret=zeros,
            open_weight=zeros,
            open_rows=cell(),
            loss=scoring.state(),
            prior=checks.prior_weights(prior, names),
            regrets=zeros,
            rate=checks.number("rate", rate, least=0, most=1e6),
            keep=1.0 - 1.0 / checks.number("memory", memory, above=1),
            gradient=checks.flag("gradient", gradient),
        )
        options = {"rate": rate, "memory": memory, "gradient": gradient}
        super().__init__(names, state, scoring, **options, prior=prior, loss=scoring.spec)
