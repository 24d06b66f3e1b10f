"""From a score for each expert to a forecast, for the rules that fill their own tickets."""

import math

from regretless.core.compiling import kernel
from regretless.core.protocol import Vector
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS
from regretless.experts.ranking import trim_weights
from regretless.experts.sleeping import normalise, weighted_sum


@kernel
def issue_weighted(forecasts: Vector, ticket: Vector, trim: float) -> None:
    """Turn the ticket's scores into weights, trim them, and forecast with them."""
    weights = ticket[WEIGHTS : WEIGHTS + len(forecasts)]
    anyone = normalise(weights, forecasts)
    if anyone and trim > 0.0:
        trim_weights(weights, forecasts, trim)
    ticket[VALUE] = weighted_sum(weights, forecasts) if anyone else math.nan
    ticket[OFFSET] = 0.0
