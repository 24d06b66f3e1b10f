"""An experiment's results so far, and their wording for the page and the terminal."""

import dataclasses
from datetime import datetime
from typing import Any

from regretless.core.durations import SECONDS
from regretless.core.figures import figure
from regretless.core.text_table import as_text
from regretless.offpolicy.estimators import Estimate

COLUMNS = ("Arm", "Decisions", "Share", "Rewards", "Mean reward", "95% interval")
_ENOUGH_TO_WARN = 100


@dataclasses.dataclass(frozen=True)
class ArmSummary:
    """One arm's results.

    Attributes:
        retired: Whether it is out of play.
        decisions: How often it was chosen.
        rewards: How many of its rewards came in time.

    >>> import regretless as rl
    >>> headline = rl.live.Store("sqlite://").create("headline", ["a", "b"])
    >>> headline.reward(headline.decide(eligible=["b"]).id, 1)
    'accepted'
    >>> headline.summary().arms["b"].mean.value
    1.0
    """

    retired: bool
    decisions: int
    rewards: int
    mean: Estimate
    """The mean reward of its learned decisions."""
    traffic: list[int] = dataclasses.field(repr=False)
    """Its decisions from each of the summary's `times` to the next."""


@dataclasses.dataclass(frozen=True)
class Summary:
    """An experiment's results. Intervals are at 95%, and hold however often they are looked at.

    Attributes:
        name: The experiment's name.
        policy: Its policy's spec.
        wait: How many seconds a decision waits for its reward, or None.
        default_reward: What a decision earns if its wait ends unrewarded.
        decisions: How many decisions were made.
        late: How many rewards came after their wait.
        arms: Each arm's results, by name.
        times: The start of each period of the arms' `traffic`.
        warnings: What may be wrong with the experiment.
        rewards: How many rewards came in time.
        learned: How many decisions the policy has learned from, defaults included.
        mean: The mean reward of those decisions.
        gain: `mean`, less what an even split over the eligible arms would have earned.

    >>> import regretless as rl
    >>> headline = rl.live.Store("sqlite://").create("headline", ["a", "b"])
    >>> decision = headline.decide()
    >>> headline.summary().decisions, headline.summary().rewards
    (1, 0)
    """

    name: str
    policy: str
    wait: float | None
    default_reward: float | None
    decisions: int
    rewards: int
    late: int
    learned: int
    mean: float | None
    gain: Estimate
    arms: dict[str, ArmSummary]
    times: list[datetime] = dataclasses.field(repr=False)
    warnings: list[str]

    def __str__(self) -> str:
        table = as_text([COLUMNS, *arm_rows(self)], right=range(1, len(COLUMNS)))
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        lines = [f"{self.name}: {verdict(self)}", "", table, "", settings_line(self), *warnings]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """What `regretless experiments show --json` prints."""
        return dataclasses.asdict(self) | {"times": [time.isoformat() for time in self.times]}


def mostly_unrewarded(decisions: int, rewards: int) -> bool:
    return decisions >= _ENOUGH_TO_WARN and 2 * rewards < decisions


def verdict(summary: Summary) -> str:
    """Whether the policy earns more than an even split."""
    gain = summary.gain
    if gain.value is None:
        return "Nothing has been learned yet."
    if summary.wait is None and mostly_unrewarded(summary.decisions, summary.rewards):
        return "Too few decisions have a reward to compare it with an even split."
    size = f"The gain is {figure(gain.value, 3)} a decision"
    if gain.lower is None or gain.upper is None:
        return f"{size} over an even split. Rewards have no range, so there are no intervals."
    finding = "It is too early to tell whether it earns more"
    if gain.lower > 0 or gain.upper < 0:
        finding = f"It earns {'more' if gain.lower > 0 else 'less'}"
    return f"{finding} than an even split. {size} (95% interval: {_interval(gain)})."


def settings_line(summary: Summary) -> str:
    if summary.wait is None:
        return (
            f"Policy: {summary.policy}. There is no wait: each reward is learned as it arrives, "
            "and a decision with none teaches nothing."
        )
    return (
        f"Policy: {summary.policy}. A decision waits {_duration(summary.wait)} for its "
        f"reward, or else earns {summary.default_reward:g}. Still waiting: "
        f"{summary.decisions - summary.learned:,}. Late rewards: {summary.late:,}."
    )


def arm_rows(summary: Summary) -> list[list[str]]:
    """A row of cells for each arm, under `COLUMNS`."""
    return [
        [
            f"{name} (retired)" if arm.retired else name,
            f"{arm.decisions:,}",
            f"{arm.decisions / max(summary.decisions, 1):.1%}",
            f"{arm.rewards:,}",
            figure(arm.mean.value, 3),
            _interval(arm.mean),
        ]
        for name, arm in summary.arms.items()
    ]


def _duration(seconds: float) -> str:
    """
    >>> _duration(600.0), _duration(90.0), _duration(0.5)
    ('10m', '90s', '0.5s')
    """
    for unit in ("d", "h", "m"):
        if seconds % SECONDS[unit] == 0:
            return f"{seconds // SECONDS[unit]:g}{unit}"
    return f"{seconds:g}s"


def _interval(estimate: Estimate) -> str:
    if estimate.lower is None:
        return figure(None)
    return f"{figure(estimate.lower, 3)} to {figure(estimate.upper, 3)}"
