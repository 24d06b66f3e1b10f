"""From a log and a policy to estimates, intervals and warnings."""

import dataclasses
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
from regretless.offpolicy import betting, estimators, wording
from regretless.offpolicy.estimators import Estimate, widened
from regretless.offpolicy.log import Log, read_log
from regretless.offpolicy.targets import FIXED, Target
from regretless.tables import ReadOptions, Table, as_table, read_table
from regretless.tables.layouts.vowpal import is_vowpal, read_vowpal

FEW_ROWS = 100
"""An effective size under this earns a warning."""


@runtime_checkable
class Recorder(Protocol):
    """A live experiment, which knows more about its log than the rows show."""

    @property
    def reward_range(self) -> tuple[float, float] | None: ...
    @property
    def floor(self) -> float: ...
    @property
    def _largest_even_weight(self) -> float: ...
    def log(self) -> pl.DataFrame: ...


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """What `policy` would have earned per decision.

    Attributes:
        policy: Its spec.
        rows: How many decisions were used.
        level: The coverage of the intervals.
        reward_range: The range that the intervals assume.
        estimates: By name: `ips`, `snips`, and `dr`, which is None unless the policy's
            probability of every arm is known.
        logged: The mean reward that the log itself earned.
        gain: The policy's mean reward less `logged`.
        effective_size: How many decisions made by the policy itself would tell as much.
        floor: The least probability that the log is taken to have given any arm.
        warnings: Why the numbers may not answer the question.
        notes: How the log was read.

    >>> import regretless as rl
    >>> log = {"arm": ["a", "b"] * 500, "reward": [0, 1] * 500, "probability": [0.5] * 1000}
    >>> result = rl.evaluate(log, 'always("b")')
    >>> result.logged, result.effective_size
    (0.5, 500.0)
    """

    policy: str
    rows: int
    level: float
    estimates: dict[str, Estimate | None]
    logged: float
    gain: Estimate
    effective_size: float
    reward_range: tuple[float, float]
    floor: float
    warnings: list[str]
    notes: list[str]

    def __str__(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join([*wording.findings(self), *warnings, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """What `regretless evaluate --json` prints."""
        return dataclasses.asdict(self) | {"reward_range": list(self.reward_range)}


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
    largest, as_on_page = None, False
    if isinstance(log, Recorder):
        if as_on_page := spec == Spec("uniform"):
            largest = log._largest_even_weight  # So that the gain is that on the experiment's page.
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
    if not (sound := _average_one(weights, largest)):
        largest = math.inf  # Only the intervals that need no largest weight still hold.
    estimates, gain = _estimates(target, weights, limits, largest, level, as_on_page)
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
        warnings=[*_doubts(weights, sound), *target.warnings, *warnings],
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
    as_on_page: bool,
) -> tuple[dict[str, Estimate | None], Estimate]:
    if not weights.any():
        return {"ips": Estimate(), "snips": Estimate(), "dr": None}, Estimate()
    log, low, span = target.log, limits[0], limits[1] - limits[0]
    rewards = (log.rewards - low) / span
    intervals = estimators.Intervals(weights, rewards, largest, level)

    def estimate(value: float, bounds: tuple[float, float]) -> Estimate:
        return widened(value, *(low + span * bound for bound in bounds))

    total, own = float(np.sum(weights * log.rewards)), estimators.earlier_mean(rewards, weights)
    snips = estimate(total / weights.sum(), intervals.sharpened(own + weights * (rewards - own)))
    overall, robust = estimators.earlier_mean(rewards, np.ones(len(rewards))), None
    if (expected := target.expected(rewards, overall)) is not None:
        errors = rewards - estimators.played_predictions(log.played, rewards, overall)
        outcomes = expected + weights * errors
        robust = estimate(low + span * outcomes.mean(), intervals.sharpened(outcomes))
    lower, upper = -1.0, 1.0
    if math.isfinite(largest):
        interval = estimators.gain_interval if as_on_page else estimators.sharpened_gain_interval
        lower, upper = interval(weights, rewards, overall, largest, level)
    gain = widened(total / weights.sum() - log.rewards.mean(), span * lower, span * upper)
    ips = estimate(total / len(weights), intervals.plain())
    return {"ips": ips, "snips": snips, "dr": robust}, gain


def _average_one(weights: Vector, largest: float) -> bool:
    """Whether the weights could have a mean of 1, as they do if the log is what it claims."""
    if largest > betting.WIDEST:
        return True
    evidence = betting.evidence(weights, 0.0, largest)
    lower, upper = betting.interval(evidence, len(weights), 0.0, largest, 0.999)
    return lower - 1e-3 <= 1 <= upper + 1e-3  # Logged probabilities are often rounded.


def _doubts(weights: Vector, sound: bool) -> list[str]:
    """Why the log may be unable to answer."""
    if not weights.any():
        return ["Not supported by this log: it never does what that policy would do."]
    doubts, size = [], estimators.effective_size(weights)
    if size < FEW_ROWS:
        doubts.append(
            f"Too little evidence: for this policy the {len(weights):,} decisions are worth only "
            f"{figure(size, 3)}. Trust the intervals, not the estimates."
        )
    if not sound:
        doubts.append(
            f"The importance weights average {figure(weights.mean(), 3)}, not 1. Either the log "
            "rules out some of this policy's choices, or rows are missing, or its probabilities "
            "are wrong. No estimate here can be trusted."
        )
    return doubts
