"""The median of the experts."""

import math
from typing import NamedTuple

from regretless.core import checks
from regretless.core.protocol import Vector
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Row, blend_layout
from regretless.experts.sleeping import weighted_sum
from regretless.losses.named import parse_loss


class MedianState(NamedTuple):
    experts: int

    def act(self, row: Row, ticket: Vector) -> None:
        forecasts = row.forecasts
        weights, awake = ticket[WEIGHTS:], 0
        for k in range(len(forecasts)):
            awake += 0 if math.isnan(forecasts[k]) else 1
        lower_middle, upper_middle = (awake - 1) // 2, awake // 2
        too_low, too_high = -math.inf, math.inf
        for k in range(len(forecasts)):
            weights[k], forecast = 0.0, forecasts[k]
            if not too_low < forecast < too_high:  # also true of NaN
                continue
            below = up_to = 0
            for j in range(len(forecasts)):
                below += 1 if forecasts[j] < forecast else 0
                up_to += 1 if forecasts[j] <= forecast else 0
            too_low = forecast if up_to <= lower_middle else too_low
            too_high = forecast if below > upper_middle else too_high
            for middle in (lower_middle, upper_middle):
                if below <= middle < up_to:
                    weights[k] += 0.5 / (up_to - below)
        ticket[VALUE] = weighted_sum(weights, forecasts) if awake else math.nan
        ticket[OFFSET] = 0.0

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        pass

    def end_round(self, is_sampled: bool) -> None:
        pass

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return blend_layout(self.experts)


class Median(Forecaster):
    """Forecast the median of the experts who are awake. O(K log K) a round, as a rule.

    It learns nothing, and no single wild forecast can move it. Experts who tie share the weight.

    Args:
        experts: How many experts there are, or their names.
        loss: Only says which forecasts and outcomes are valid.

    >>> Median(3).predict([1, 2, 1000]).value
    2.0
    """

    name = "median"
    guarantee = "None: it learns nothing."

    def __init__(self, experts: checks.Actions, *, loss: str = "square") -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        super().__init__(names, MedianState(len(names)), scoring, loss=scoring.spec)
