"""IPS, self-normalised IPS and the doubly robust estimate, for rewards scaled to [0, 1]."""

from dataclasses import dataclass

import numpy as np

from regretless.core.protocol import Indices, Vector
from regretless.offpolicy import betting

PRIOR_ROWS = 20
"""An arm's predicted reward starts at the mean of all arms, which counts as this many rows."""


@dataclass(frozen=True)
class Estimate:
    """A mean reward, and an interval for it. All are None where the log cannot answer.

    Attributes:
        value: The estimate.
        lower: The lower end of its interval.
        upper: The upper end.

    >>> import regretless as rl
    >>> log = {"arm": ["a", "b"] * 500, "reward": [0, 1] * 500, "probability": [0.5] * 1000}
    >>> gain = rl.evaluate(log, 'always("b")').gain
    >>> gain.value, gain.lower > 0
    (0.5, True)
    """

    value: float | None = None
    lower: float | None = None
    upper: float | None = None


def widened(value: float, lower: float, upper: float) -> Estimate:
    """An estimate whose interval holds it. Widening costs no coverage."""
    return Estimate(float(value), float(min(lower, value)), float(max(upper, value)))


def effective_size(weights: Vector) -> float:
    """How many rows logged by the target itself would be worth as much.

    >>> round(effective_size(np.array([100.0, 1, 1, 1])), 2)
    1.06
    """
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


class Intervals:
    """Intervals for a target's mean reward, given that no weight could have passed `largest`."""

    def __init__(self, weights: Vector, rewards: Vector, largest: float, level: float) -> None:
        # Rewards and misses are both at least 0 whatever the weights, so bounding each from below
        # needs no largest weight. It stays valid where the log never plays the target's arm.
        self._evidence = np.array(
            [betting.log_wealth(weights * rewards), betting.log_wealth(weights * (1 - rewards))]
        )
        self._count, self._largest, self._level = len(weights), largest, level

    def plain(self) -> tuple[float, float]:
        return betting.interval(self._evidence, self._count, 0.0, 1.0, self._level)

    def tightened(self, outcomes: Vector) -> tuple[float, float]:
        """Intersect `plain` with an interval from `outcomes`: predictions plus weighted errors."""
        if self._largest > betting.WIDEST:
            return self.plain()
        level = (1 + self._level) / 2  # The two intervals share the risk.
        lower, upper = betting.interval(self._evidence, self._count, 0.0, 1.0, level)
        ends = -self._largest, 1 + self._largest
        second = betting.interval(betting.evidence(outcomes, *ends), self._count, *ends, level)
        lower, upper = max(lower, second[0]), min(upper, second[1])
        return (lower, upper) if lower <= upper else self.plain()


def earlier_mean(rewards: Vector, weights: Vector) -> Vector:
    """The weighted mean of the rows before each row; 0 until there is one."""
    total, weight = _before(weights * rewards), _before(weights)
    return np.asarray(np.divide(total, weight, out=np.zeros(len(total)), where=weight > 0))


def played_predictions(played: Indices, rewards: Vector, overall: Vector) -> Vector:
    """For each row, the mean reward of its arm in earlier rows, drawn towards `overall`."""
    total, rows = _earlier_by_arm(played, rewards)
    return np.asarray((total + PRIOR_ROWS * overall) / rows)


def mixed_predictions(
    distributions: Vector,
    distribution_of_row: Indices,
    played: Indices,
    rewards: Vector,
    overall: Vector,
) -> Vector:
    """For each row, every arm's prediction, weighted by that row's one of `distributions`."""
    # A prediction is own + share · overall, and a row changes those two for its arm alone.
    total, rows = _earlier_by_arm(played, rewards)
    own = (total + rewards) / (rows + 1) - total / rows
    share = PRIOR_ROWS / (rows + 1) - PRIOR_ROWS / rows

    def change(weights: Vector) -> Vector:
        return _before(weights * own) + _before(weights * share) * overall

    # Each term takes a pass over the log, so sum whichever way has fewer.
    mixed, arms = (
        distributions.sum(axis=1)[distribution_of_row] * overall,
        np.flatnonzero(distributions.any(axis=0)),
    )
    if len(distributions) < len(arms):
        for place, chances in enumerate(distributions):
            mixed += (distribution_of_row == place) * change(chances[played])
    else:
        for arm in arms:
            mixed += distributions[distribution_of_row, arm] * change(played == arm)
    return np.asarray(mixed)


def gains(weights: Vector, rewards: Vector, baseline: Vector | float) -> Vector:
    """Outcomes whose mean is the target's mean reward less the logging policy's.

    Weights average 1, so any `baseline` fixed before the row leaves that mean as it is. Each
    outcome is at most the largest weight in size.
    """
    return (weights - 1) * (rewards - baseline)


def gain_interval(
    weights: Vector, rewards: Vector, baseline: Vector, largest: float, level: float
) -> tuple[float, float]:
    """For the mean of `gains`. Its width grows with `largest`, however small the weights were."""
    if (most := max(largest, 2.0) - 1) > betting.WIDEST:
        return -1.0, 1.0
    evidence = betting.evidence(gains(weights, rewards, baseline), -most, most)
    lower, upper = np.clip(betting.interval(evidence, len(rewards), -most, most, level), -1, 1)
    return lower, upper


def tightened_gain_interval(
    weights: Vector, rewards: Vector, baseline: Vector, largest: float, level: float
) -> tuple[float, float]:
    """Intersect `gain_interval` with one that is narrow where the target is close to the log."""
    level = (1 + level) / 2  # The two intervals share the risk.
    # With a baseline of 0 no outcome is under -1, and with one of 1 none is over 1.
    evidence = np.array(
        [
            betting.log_wealth(1 + gains(weights, rewards, 0.0)),
            betting.log_wealth(1 - gains(weights, rewards, 1.0)),
        ]
    )
    first = betting.interval(evidence, len(rewards), -1.0, 1.0, level)
    second = gain_interval(weights, rewards, baseline, largest, level)
    lower, upper = max(first[0], second[0]), min(first[1], second[1])
    return (lower, upper) if lower <= upper else first


def _earlier_by_arm(played: Indices, rewards: Vector) -> tuple[Vector, Vector]:
    """The reward that each row's arm had earned before it, and in how many rows, with the prior."""
    import polars as pl  # A live experiment uses this module, and should start without Polars.

    earlier = pl.DataFrame({"arm": played, "reward": rewards}).select(
        total=(pl.col("reward").cum_sum() - pl.col("reward")).over("arm"),
        rows=pl.int_range(pl.len()).over("arm") + float(PRIOR_ROWS),
    )
    return earlier["total"].to_numpy(), earlier["rows"].to_numpy()


def _before(values: Vector) -> Vector:
    return np.concatenate([[0.0], np.cumsum(values)[:-1]])
