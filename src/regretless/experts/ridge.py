"""Online ridge regression on the experts' forecasts."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.errors import InputError
from regretless.core.protocol import Cell, PerAction, PerPair, Scratch, Setting, Vector, cell
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Row, blend_layout
from regretless.experts.sleeping import mean_of_awake, weighted_sum
from regretless.losses.kernels import SQUARE
from regretless.losses.named import parse_loss

MOST_EXPERTS = 2_000


class RidgeState(NamedTuple):
    """The least-squares problem in triangular form: factor · shift = target.

    Rotating each row into the Cholesky factor stays accurate when experts are nearly the same,
    where updating an inverse does not.
    """

    factor: PerPair
    target: PerAction
    shift: PerAction
    """The weights less the prior."""
    excess: Cell
    """Our total loss less the least penalised loss of any fixed weights."""
    gaps: Cell
    """How many forecasts had to be filled in."""
    prior: Setting
    row: Scratch
    penalty: float

    def act(self, row: Row, ticket: Vector) -> None:
        forecasts = row.forecasts
        weights, awake, orphaned = ticket[WEIGHTS:], 0, 0.0
        for k in range(len(forecasts)):
            weights[k] = self.prior[k] + self.shift[k]
            if math.isnan(forecasts[k]):
                orphaned += weights[k]
            else:
                awake += 1
        for k in range(len(forecasts)):
            weights[k] = 0.0 if math.isnan(forecasts[k]) else weights[k] + orphaned / awake
        ticket[VALUE] = weighted_sum(weights, forecasts) if awake else math.nan
        ticket[OFFSET] = 0.0

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        forecasts = row.forecasts
        inputs, experts, filler = self.row, len(forecasts), mean_of_awake(forecasts)
        for k in range(experts):
            inputs[k] = filler if math.isnan(forecasts[k]) else forecasts[k]
            self.gaps[0] += math.isnan(forecasts[k])
        residual = outcome - weighted_sum(self.prior, inputs)
        for k in range(experts):
            line = self.factor[k]
            length = math.hypot(line[k], inputs[k])
            cos, sin = line[k] / length, inputs[k] / length
            for j in range(k, experts):
                line[j], inputs[j] = (
                    cos * line[j] + sin * inputs[j],
                    cos * inputs[j] - sin * line[j],
                )
            target = self.target[k]
            self.target[k], residual = cos * target + sin * residual, cos * residual - sin * target
        for k in range(experts - 1, -1, -1):
            settled = weighted_sum(self.factor[k, k + 1 :], self.shift[k + 1 :])
            self.shift[k] = (self.target[k] - settled) / self.factor[k, k]
        self.excess[0] += (outcome - ticket[VALUE]) ** 2 - residual**2

    def end_round(self, is_sampled: bool) -> None:
        pass

    def bounds(self) -> Vector | None:
        if self.gaps[0]:
            return None
        distances = 1.0 - 2.0 * self.prior + float(self.prior @ self.prior)
        return float(self.excess[0]) + self.penalty * distances

    def layout(self) -> list[int]:
        return blend_layout(len(self.prior))


class Ridge(Forecaster):
    """Use the weights that minimise past square loss + penalty · |w − prior|². O(K²) a round.

    The weights are free: they may be negative and need not add up to 1. A sleeper counts as the
    mean of those awake. Without sleepers, the regret to any weights w is at most
    penalty · |w − prior|² + Σ e² h/(1 + h), where e is a round's error and h its leverage.

    Args:
        experts: How many experts there are, or their names.
        penalty: The pull towards the prior, in the units of the square loss.
        prior: The first weights.
        loss: Only square loss fits.

    >>> ridge = Ridge(["low", "lower"], penalty=1e-9)
    >>> ridge.learn(ridge.predict([9, 8]), 10)
    >>> ridge.learn(ridge.predict([19, 18]), 20)
    >>> round(ridge.predict([29, 28]).value, 3)
    30.0
    """

    name = "ridge"
    guarantee = "Regret of order K log T to any linear mix; square loss, bounded data."

    def __init__(
        self,
        experts: checks.Actions,
        penalty: float = 1.0,
        *,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names = checks.action_names(experts)
        size = checks.whole_number("The number of experts in ridge", len(names), most=MOST_EXPERTS)
        penalty = checks.number("penalty", penalty, above=0)
        square = parse_loss(loss)
        if square.kind != SQUARE:
            raise InputError(f"ridge minimises square loss, not {square.spec}; try mlpol.")
        state = RidgeState(
            factor=math.sqrt(penalty) * np.eye(size),
            target=np.zeros(size),
            shift=np.zeros(size),
            excess=cell(),
            gaps=cell(),
            prior=checks.prior_weights(prior, names),
            row=np.empty(size),
            penalty=penalty,
        )
        super().__init__(names, state, square, penalty=penalty, prior=prior, loss=square.spec)
