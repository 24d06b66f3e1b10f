"""Weights that depend on a context."""

import math
from typing import NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.protocol import PerAction, Scratch, Setting, Vector
from regretless.experts.cautious import row_regrets
from regretless.experts.context import MOST_COLUMNS
from regretless.experts.exponential_weights import exponentiate
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import TINY, WEIGHTS, Row, blend_layout
from regretless.experts.weighing import issue_weighted
from regretless.losses.kernels import LossState
from regretless.losses.named import parse_loss

_VALUES, _BANDS = 64, 8
"""A column has a bin for each of its first whole values, and bins half a deviation wide."""
_COUNT, _MEAN, _SQUARES, _KNOWN = range(4)
_RATE, _KEEP = 0.5, 0.999


class ByContextState(NamedTuple):
    regret: PerAction
    """By expert, column and bin."""
    variance: Vector
    values: Vector
    columns: Vector
    """Each column's moments, and how many of its values have a bin."""
    loss: LossState
    prior: Setting
    regrets: Scratch
    context_width: int

    def act(self, row: Row, ticket: Vector) -> None:
        scores = ticket[WEIGHTS : WEIGHTS + len(self.prior)]
        scores[:] = 0.0
        for column in range(self.context_width):
            for bin in self.bins(column, row.context[column]):
                if bin >= 0 and self.variance[column, bin] > TINY:
                    rate = _RATE / math.sqrt(self.variance[column, bin])
                    for k in range(len(scores)):
                        scores[k] += rate * self.regret[k, column, bin]
        exponentiate(scores, 1.0, row.forecasts, scores)
        for k in range(len(scores)):
            scores[k] *= self.prior[k]
        issue_weighted(row.forecasts, ticket, 0.0)

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        row_regrets(self.loss, ticket, row, outcome, True, self.regrets)
        variance = 0.0
        for k in range(len(self.regrets)):
            variance += ticket[WEIGHTS + k] * self.regrets[k] ** 2
        for column in range(self.context_width):
            self.meet(column, row.context[column])
            for bin in self.bins(column, row.context[column]):
                if bin >= 0:
                    self.variance[column, bin] = _KEEP**2 * self.variance[column, bin] + variance
                    for k in range(len(self.regrets)):
                        before = self.regret[k, column, bin]
                        self.regret[k, column, bin] = _KEEP * before + self.regrets[k]

    def bins(self, column: int, value: float) -> tuple[int, int]:
        """The value's own bin and its band's, each -1 if there is none."""
        moments, own, band = self.columns[column], -1, -1
        for i in range(_VALUES):
            own = i if i < moments[_KNOWN] and self.values[column, i] == value else own
        if moments[_SQUARES] > TINY and not math.isnan(value):
            deviations = (value - moments[_MEAN]) / math.sqrt(moments[_SQUARES] / moments[_COUNT])
            # Whole numbers often fall right on a round edge, where rounding would decide.
            place = 2.0 * deviations + _BANDS / 2 + 1e-6
            band = _VALUES + int(min(place, _BANDS - 1.0) if place > 0.0 else 0.0)
        return own, band

    def meet(self, column: int, value: float) -> None:
        if math.isnan(value):
            return
        moments = self.columns[column]
        is_new = value == np.floor(value) and self.bins(column, value)[0] < 0
        if is_new and 0 <= moments[_KNOWN] < _VALUES:
            self.values[column, int(moments[_KNOWN])] = value
            moments[_KNOWN] += 1.0
        moments[_COUNT] += 1.0
        surprise = value - moments[_MEAN]
        moments[_MEAN] += surprise / moments[_COUNT]
        moments[_SQUARES] += surprise * (value - moments[_MEAN])

    def end_round(self, is_sampled: bool) -> None:
        pass

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return blend_layout(len(self.prior))


class ByContext(Forecaster):
    """Keep `Cautious` weights for each value of a context, and multiply those of a row's values.

    Each of a column's first 64 categories or whole numbers has its own record. So have eight bands
    of its numbers, from two standard deviations below their mean to two above.

    Args:
        experts: How many experts there are, or their names.
        context: How many columns a context has. `combine` and `Combiner` fill this in.
        prior: The first weights.
        loss: The loss to lower.

    >>> rule = ByContext(["weekdays", "weekends"], context=1)
    >>> for day, outcome in [("Monday", 10), ("Sunday", 20)] * 50:
    ...     rule.learn(rule.predict([10, 20], context=[day]), outcome)
    >>> round(rule.predict([10, 20], context=["Sunday"]).value)
    20
    """

    name = "by_context"
    guarantee = "None proven."

    def __init__(
        self,
        experts: checks.Actions,
        context: int = 0,
        *,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        width = checks.whole_number("The number of context columns", context, most=MOST_COLUMNS)
        state = ByContextState(
            regret=np.zeros((len(names), width, _VALUES + _BANDS)),
            variance=np.zeros((width, _VALUES + _BANDS)),
            values=np.zeros((width, _VALUES)),
            columns=np.zeros((width, 4)),
            loss=scoring.state(),
            prior=checks.prior_weights(prior, names),
            regrets=np.empty(len(names)),
            context_width=width,
        )
        super().__init__(names, state, scoring, context=context, prior=prior, loss=scoring.spec)
