"""Sleeping experts: from a rule's scores to weights, and from losses to a rule's regrets.

A sleeper gets no weight and is charged our own loss, so its regret stands still. A bound on the
regret to an expert therefore holds over the rounds in which it was awake.
"""

import math
from typing import NamedTuple

from regretless.core.compiling import kernel
from regretless.core.protocol import Scratch, Setting, Vector
from regretless.core.rounding import ROUNDING
from regretless.experts.protocol import TINY, Rule


class SleepingState(NamedTuple):
    rule: Rule
    prior: Setting
    regrets: Scratch

    def act(self, advice: Vector, ticket: Vector) -> float:
        """Start the ticket with weights that add up to 1, and return the weighted advice."""
        self.rule.act(advice, ticket)
        total, weighted = _silence_sleepers(advice, ticket)
        if total < TINY:
            for k in range(len(advice)):
                ticket[k] = self.prior[k]
            total, weighted = _silence_sleepers(advice, ticket)
            if total == 0.0:
                return math.nan
        for k in range(len(advice)):
            ticket[k] /= total
        return weighted / total

    def learn(self, ticket: Vector, losses: Vector) -> None:
        """Take each expert's loss, NaN for a sleeper. Ours is their weighted mean."""
        ours = weighted_sum(ticket, losses)
        self.charge(ticket, ours, losses, 1.0, abs(ours))

    def charge(
        self, ticket: Vector, ours: float, theirs: Vector, scale: float, size: float
    ) -> None:
        """Teach the rule the regrets `scale · (ours − theirs)`. `size` says how `ours` rounds."""
        # A self-tuning rule would take a rounding error for the data's unit.
        noise = ROUNDING * size
        for k in range(len(theirs)):
            gap = ours - theirs[k]
            self.regrets[k] = scale * gap if abs(gap) > noise else 0.0  # also 0 for NaN
        self.rule.learn(ticket, self.regrets)

    def layout(self) -> list[int]:
        return self.rule.layout()


@kernel
def weighted_sum(weights: Vector, values: Vector) -> float:
    """The sum over those who are awake; exactly 0 if its terms cancel."""
    total = size = 0.0
    for k in range(len(values)):
        term = 0.0 if math.isnan(values[k]) else weights[k] * values[k]
        total += term
        size += abs(term)
    return 0.0 if abs(total) < ROUNDING * size else total


@kernel
def normalise(weights: Vector, advice: Vector) -> bool:
    """Make the weights of those awake add up to 1, and the others' 0. False if none has any."""
    total, _ = _silence_sleepers(advice, weights)
    for k in range(len(advice)):
        weights[k] = weights[k] / total if total > 0.0 else 0.0
    return total > 0.0


@kernel
def any_negative(forecasts: Vector) -> bool:
    negatives = 0
    for k in range(len(forecasts)):
        negatives += 1 if forecasts[k] < 0.0 else 0
    return negatives > 0


@kernel
def mean_of_awake(advice: Vector) -> float:
    """NaN if every expert sleeps."""
    total = awake = 0.0
    for k in range(len(advice)):
        asleep = math.isnan(advice[k])
        total += 0.0 if asleep else advice[k]
        awake += 0.0 if asleep else 1.0
    return total / awake if awake else math.nan


@kernel
def spread_of_awake(advice: Vector) -> float:
    """Their mean distance from their mean; NaN if every expert sleeps."""
    mean, total, awake = mean_of_awake(advice), 0.0, 0.0
    for k in range(len(advice)):
        asleep = math.isnan(advice[k])
        total += 0.0 if asleep else abs(advice[k] - mean)
        awake += 0.0 if asleep else 1.0
    return total / awake if awake else math.nan


@kernel
def _silence_sleepers(advice: Vector, scores: Vector) -> tuple[float, float]:
    total = weighted = size = 0.0
    for k in range(len(advice)):
        asleep = math.isnan(advice[k])
        score = 0.0 if asleep else scores[k]
        scores[k] = score
        total += score
        term = 0.0 if asleep else score * advice[k]
        weighted += term
        size += abs(term)
    return total, 0.0 if abs(weighted) < ROUNDING * size else weighted
