"""Forecasting with a rule's weights, and the gradient trick."""

from typing import NamedTuple

from regretless.core.protocol import SHARED, Scratch, Vector
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Row
from regretless.experts.sleeping import SleepingState, weighted_sum
from regretless.losses.kernels import LossState

TANGENT = 0
"""The gradient trick: charge the loss's tangent at our forecast. The rule then competes with
every fixed mix of the experts, and not only with the best one."""
OWN_LOSS = 1
"""Compare each expert's loss with that of our forecast."""
MEAN_LOSS = 2
"""Compare each expert's loss with the weighted mean of them all."""


class MixtureState(NamedTuple):
    experts: SleepingState
    loss: LossState
    charging: int
    losses: Scratch

    def act(self, row: Row, ticket: Vector) -> None:
        ticket[VALUE] = self.experts.act(row.forecasts, ticket[WEIGHTS:])
        ticket[OFFSET] = 0.0

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        forecasts = row.forecasts
        issued, played = ticket[VALUE], ticket[WEIGHTS:]
        slope = self.loss.slope(issued, outcome)
        if self.charging == TANGENT:
            ours, theirs, scale, size = issued, forecasts, slope, abs(issued)
        else:
            for k in range(len(forecasts)):
                self.losses[k] = self.loss.value(forecasts[k], outcome)
            ours, theirs, scale = self.loss.value(issued, outcome), self.losses, 1.0
            if self.charging == MEAN_LOSS:
                ours = weighted_sum(played, self.losses)
            size = ours + abs(slope * issued)
        self.experts.charge(played, ours, theirs, scale, size)

    def end_round(self, is_sampled: bool) -> None:
        pass

    def bounds(self) -> Vector | None:
        # The loss is convex, so each way of charging overstates the true regret.
        return self.experts.rule.bounds()

    def layout(self) -> list[int]:
        return [SHARED, SHARED, *self.experts.layout()]
