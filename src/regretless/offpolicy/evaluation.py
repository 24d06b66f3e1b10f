"""From a log and a policy to estimates, intervals and warnings."""

import math
import os
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from regretless.core import checks
from regretless.core.errors import InputError, quoted
from regretless.core.figures import figure
from regretless.core.protocol import Vector
from regretless.core.specs import Spec, parse
from regretless.offpolicy import betting, estimators
from regretless.offpolicy.estimators import Estimate, widened
from regretless.offpolicy.log import Log, read_log
from regretless.offpolicy.result import Evaluation
from regretless.offpolicy.targets import FIXED, Target
from regretless.tables import ReadOptions, Table, as_table, read_table
from regretless.tables.layouts.vowpal import is_vowpal, read_vowpal

FEW_ROWS = 100
"""An effective size under this earns a warning."""


@runtime_checkable
class LiveExperiment(Protocol):
    """A live experiment, which knows more about its log than the rows show."""

    @property
    def reward_range(self) -> tuple[float, float] | None: ...
    @property
    def floor(self) -> float: ...
    @property
    def _largest_even_weight(self) -> float: ...
    def log(self) -> pl.DataFrame: ...


def evaluate(
    log: Any,
    policy: str = "uniform",
    *,
    arm: str = "arm",
    reward: str = "reward",
    probability: str = "probability",
    context: Sequence[str] = (),
    reward_range: Sequence[float] | None = None,
    floor: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    **reading: Any,
) -> Evaluation:
    """Estimate the mean reward of `policy` from decisions that another policy made.

    Args:
        log: A live experiment, a data frame, or the path of a table or of a Vowpal Wabbit log.
            Rows are in the order of the decisions.
        policy: `uniform`, `always("b")`, `column("name")` for the column that holds the policy's
            probability of each logged arm, or a learner such as `thompson`, to be replayed.
        context: The columns that a contextual learner reads.
        reward_range: The lowest and highest possible reward. By default [0, 1] if all fit in it.
        floor: The least probability that any eligible arm ever had. By default the least logged.
        level: The chance that an interval holds the truth, however often the log is looked at.
        seed: For the replay of a learner.
        **reading: Settle an ambiguous file: `encoding`, `decimal`, `missing`, `drop_rows` or
            `sheet`.

    >>> log = {"arm": ["a", "b"] * 500, "reward": [0, 1] * 500, "probability": [0.5] * 1000}
    >>> result = evaluate(log, 'always("b")')
    >>> result.estimates["snips"].value, round(result.gain.lower, 2)
    (1.0, 0.49)
    """
    options = ReadOptions.of("evaluate", reading)
    if not isinstance(policy, str | Spec):
        raise InputError(
            f"The policy must be text, such as 'ucb', not {quoted(policy)}. For a rule of your "
            "own, put its probability of each logged arm in a column, and pass 'column(\"name\")'."
        )
    spec, level = parse(policy), checks.number("level", level, least=0.5, most=0.999999)
    largest, matches_live_summary = None, False
    if isinstance(log, LiveExperiment):
        # The gain over an even split must be the one on the experiment's page.
        if matches_live_summary := spec == Spec("uniform"):
            largest = log._largest_even_weight
        reward_range = log.reward_range if reward_range is None else reward_range
        log, floor = log.log(), log.floor if floor is None else floor
        if log.is_empty():
            raise InputError("The experiment has made no decisions yet.")
    warnings: list[str] = []
    table = _table(log, arm, spec, options)
    decisions = read_log(table, arm, reward, probability, warnings)
    limits = _reward_range(decisions, reward, reward_range, warnings)
    floor = _floor(decisions, probability, floor)
    if spec.name in FIXED:
        target = spec.call(FIXED[spec.name], decisions)
    else:
        from regretless.offpolicy.replay import replayed  # Only this needs the compiler.

        columns = [context] if isinstance(context, str) else context
        target = replayed(
            decisions, spec, limits, floor, columns, checks.whole_number("seed", seed)
        )
    weights = target.chances / target.log.probabilities
    largest = largest or target.most / floor
    if not (is_plausible := _could_average_one(weights, largest)):
        largest = math.inf  # Only the intervals that need no largest weight still hold.
    estimates, gain = _estimates(target, weights, limits, largest, level, matches_live_summary)
    return Evaluation(
        policy=str(spec),
        rows=len(weights),
        level=level,
        estimates=estimates,
        logged=float(target.log.rewards.mean()),
        gain=gain,
        effective_size=estimators.effective_size(weights),
        reward_range=limits,
        floor=floor,
        warnings=[*_reliability_warnings(weights, is_plausible), *target.warnings, *warnings],
        notes=[] if decisions.from_experiment else table.notes,
    )


def _table(log: Any, arm: str, spec: Spec, reading: ReadOptions) -> Table:
    if not isinstance(log, str | os.PathLike):
        return as_table(log, options=reading)
    if is_vowpal(log):
        return read_vowpal(log, with_context=spec.name not in FIXED)
    return read_table(log, header=arm, options=reading)


def _reward_range(log: Log, column: str, given: Any, warnings: list[str]) -> tuple[float, float]:
    rewards = log.rewards
    log.check(np.abs(rewards) <= checks.LARGEST, rewards, column, "a reward must be finite")
    if given is not None:
        if np.shape(checks.floats("The range", given)) != (2,):
            raise InputError(f"The range must be the lowest and highest, not {quoted(given)}.")
        low = checks.number("The lowest reward", given[0])
        high = checks.number("The highest reward", given[1], above=low)
        inside = (rewards >= low) & (rewards <= high)
        log.check(inside, rewards, column, f"a reward must be in [{low:g}, {high:g}]")
        return low, high
    low, high = min(float(rewards.min()), 0.0), max(float(rewards.max()), 0.0)
    if low == 0 and high <= 1:
        return 0.0, 1.0
    if low >= -1 and high == 0:
        return -1.0, 0.0
    warnings.append(
        f"The intervals assume that no reward could fall outside [{low:g}, {high:g}], the range "
        "seen. If one could, give the true range."
    )
    return low, high


def _floor(log: Log, column: str, given: float | None) -> float:
    if given is None:
        return float(log.probabilities.min())
    floor = checks.number("floor", given, least=1e-50, most=1)
    above = log.probabilities >= floor
    log.check(above, log.probabilities, column, f"the floor says at least {floor:g}")
    return floor


def _estimates(
    target: Target,
    weights: Vector,
    limits: tuple[float, float],
    largest: float,
    level: float,
    matches_live_summary: bool,
) -> tuple[dict[str, Estimate | None], Estimate]:
    if not weights.any():
        return {"ips": Estimate(), "snips": Estimate(), "dr": None}, Estimate()
    log, low, span = target.log, limits[0], limits[1] - limits[0]
    rewards = (log.rewards - low) / span
    intervals = estimators.Intervals(weights, rewards, largest, level)

    def estimate(value: float, bounds: tuple[float, float]) -> Estimate:
        return widened(value, *(low + span * bound for bound in bounds))

    total, own = float(np.sum(weights * log.rewards)), estimators.earlier_mean(rewards, weights)
    snips = estimate(total / weights.sum(), intervals.tightened(own + weights * (rewards - own)))
    overall, robust = estimators.earlier_mean(rewards, np.ones(len(rewards))), None
    if (expected := target.expected(rewards, overall)) is not None:
        errors = rewards - estimators.played_predictions(log.played, rewards, overall)
        outcomes = expected + weights * errors
        robust = estimate(low + span * outcomes.mean(), intervals.tightened(outcomes))
    lower, upper = -1.0, 1.0
    if math.isfinite(largest):
        interval = (
            estimators.gain_interval if matches_live_summary else estimators.tightened_gain_interval
        )
        lower, upper = interval(weights, rewards, overall, largest, level)
    gain = widened(total / weights.sum() - log.rewards.mean(), span * lower, span * upper)
    ips = estimate(total / len(weights), intervals.plain())
    return {"ips": ips, "snips": snips, "dr": robust}, gain


def _could_average_one(weights: Vector, largest: float) -> bool:
    """Whether the weights could have a mean of 1, as they do if the log is what it claims."""
    if largest > betting.WIDEST:
        return True
    evidence = betting.evidence(weights, 0.0, largest)
    lower, upper = betting.interval(evidence, len(weights), 0.0, largest, 0.999)
    return lower - 1e-3 <= 1 <= upper + 1e-3  # Logged probabilities are often rounded.


def _reliability_warnings(weights: Vector, is_plausible: bool) -> list[str]:
    """Why the log may be unable to answer."""
    if not weights.any():
        return ["Not supported by this log: it never does what that policy would do."]
    warnings, size = [], estimators.effective_size(weights)
    if size < FEW_ROWS:
        warnings.append(
            f"Too little evidence: for this policy the {len(weights):,} decisions are worth only "
            f"{figure(size, 3)}. Trust the intervals, not the estimates."
        )
    if not is_plausible:
        warnings.append(
            f"The importance weights average {figure(weights.mean(), 3)}, not 1. Either the log "
            "rules out some of this policy's choices, or rows are missing, or its probabilities "
            "are wrong. No estimate here can be trusted."
        )
    return warnings
