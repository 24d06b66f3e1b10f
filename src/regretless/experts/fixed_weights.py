"""The mean and the trimmed mean."""

from typing import NamedTuple

from regretless.core import checks
from regretless.core.protocol import Setting, Vector
from regretless.core.vectors import copy_into
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import WEIGHTS, Row, blend_layout
from regretless.experts.weighing import issue_weighted
from regretless.losses.named import parse_loss


class MeanState(NamedTuple):
    prior: Setting
    trim: float

    def act(self, row: Row, ticket: Vector) -> None:
        copy_into(ticket[WEIGHTS:], self.prior)
        issue_weighted(row.forecasts, ticket, self.trim)

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        pass

    def end_round(self, is_sampled: bool) -> None:
        pass

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return blend_layout(len(self.prior))


class Mean(Forecaster):
    """Forecast the mean of the experts who are awake. O(K) a round.

    Args:
        experts: How many experts there are, or their names.
        prior: Fixed weights in place of equal ones.
        loss: Only says which forecasts and outcomes are valid.

    >>> Mean(3).predict([1, 2, None]).value
    1.5
    """

    name = "mean"
    guarantee = "None: it learns nothing."

    def __init__(
        self, experts: checks.Actions, *, prior: checks.Prior = None, loss: str = "square"
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        state = MeanState(checks.prior_weights(prior, names), 0.0)
        super().__init__(names, state, scoring, prior=prior, loss=scoring.spec)


class TrimmedMean(Forecaster):
    """Forecast the mean of the middle forecasts. O(K log K) a round, as a rule.

    Args:
        experts: How many experts there are, or their names.
        trim: The share of those awake to drop at each end. Where that is no whole number of
            experts, the last one loses a part of its weight.
        loss: Only says which forecasts and outcomes are valid.

    >>> round(TrimmedMean(5).predict([0, 2, 3, 7, 1000]).value, 9)
    4.0
    """

    name = "trimmed_mean"
    guarantee = "None: it learns nothing."

    def __init__(self, experts: checks.Actions, trim: float = 0.2, *, loss: str = "square") -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        trim = checks.number("trim", trim, least=0, most=0.49)
        state = MeanState(checks.prior_weights(None, names), trim)
        super().__init__(names, state, scoring, trim=trim, loss=scoring.spec)
