"""The steps shared by the policies that learn from importance-weighted estimates.

They keep each arm's estimated regret rather than its estimated loss. With every arm eligible the
two give the same weights. But an arm that sits out a round, or joins late, then neither gains nor
loses by it, as with sleeping experts.
"""

import math

from regretless.bandits.protocol import ARM, DETAILS, Mask
from regretless.core.compiling import kernel, larger
from regretless.core.exponential import exp_of_negative
from regretless.core.protocol import Vector

LEAST_WEIGHT = 1e-200
"""An eligible arm never has weight 0, so a ticket tells which arms were eligible."""


@kernel
def leading_regret(regret: Vector, eligible: Mask) -> float:
    lead = -math.inf
    for k in range(len(eligible)):
        lead = larger(lead, regret[k] if eligible[k] else -math.inf)
    return lead


@kernel
def exponential_weights(regret: Vector, rate: float, eligible: Mask, ticket: Vector) -> float:
    """Put weights ∝ exp(rate · regret) in the ticket, the largest being 1. Return their total."""
    lead, total = leading_regret(regret, eligible), 0.0
    for k in range(len(eligible)):
        weight = exp_of_negative(-rate * larger(lead - regret[k], 0.0))
        weight = ticket[DETAILS + k] = larger(weight, LEAST_WEIGHT) if eligible[k] else 0.0
        total += weight
    return total


@kernel
def add_loss_estimate(regret: Vector, ticket: Vector, estimate: float) -> None:
    """Learn a round in which the ticket's arm lost `estimate`, and the other arms nothing."""
    arm = int(ticket[ARM])
    ours = ticket[DETAILS + arm] * estimate
    for k in range(len(regret)):
        regret[k] += ours if ticket[DETAILS + k] > 0.0 else 0.0
    regret[arm] -= estimate
