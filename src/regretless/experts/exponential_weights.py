"""The steps that the exponential-weights rules share."""

import math

from regretless.core import checks
from regretless.core.compiling import kernel, larger
from regretless.core.errors import InputError
from regretless.core.exponential import exp_of_negative
from regretless.core.protocol import Vector


def tuned_rate(
    name: str, actions: int, variance: float, rate: float | None, horizon: int | None
) -> tuple[float, bool]:
    """The first rate, and whether it is divided by √t. Untold, it is √(log K/(variance · T))."""
    if rate is not None and horizon is not None:
        raise InputError(f"Give {name} a rate or a horizon, not both.")
    if rate is not None:
        return checks.number("rate", rate, above=0), False
    rounds = 1 if horizon is None else checks.whole_number("horizon", horizon, least=1)
    return math.sqrt(math.log(max(actions, 2)) / (variance * rounds)), horizon is None


@kernel
def leading_value(values: Vector, advice: Vector) -> float:
    """The largest value among the experts who are awake."""
    lead = -math.inf
    for k in range(len(advice)):
        lead = larger(lead, -math.inf if math.isnan(advice[k]) else values[k])
    return lead


@kernel
def exponentiate(values: Vector, rate: float, advice: Vector, scores: Vector) -> None:
    """Set scores ∝ exp(rate · values), with 1 for the best awake, so that none overflows."""
    lead = leading_value(values, advice)
    for k in range(len(advice)):
        scores[k] = exp_of_negative(-rate * larger(lead - values[k], 0.0))


@kernel
def hoeffding_gap(regrets: Vector, rate: float) -> float:
    """Hoeffding's limit on what one round costs exponential weights: rate · range² / 8."""
    highest = deepest = -math.inf
    for k in range(len(regrets)):
        highest = larger(highest, regrets[k])
        deepest = larger(deepest, -regrets[k])
    return rate * (highest + deepest) ** 2 / 8.0
