"""From an experiment's running totals to its summary."""

from datetime import UTC, datetime

import numpy as np

from regretless.live.records import MICROSECONDS, Settings, Snapshot
from regretless.live.summary import ArmSummary, Summary, mostly_unrewarded
from regretless.live.tally import Tally
from regretless.offpolicy import betting
from regretless.offpolicy.estimators import Estimate, widened

LEVEL = 0.95


def summarise(name: str, settings: Settings, snapshot: Snapshot, tally: Tally) -> Summary:
    bins = int(np.flatnonzero(tally.traffic.any(axis=0)).max(initial=-1)) + 1
    starts = (tally.clock[0] + tally.clock[1] * np.arange(bins)) / MICROSECONDS
    learned = int(tally.learned.sum())
    return Summary(
        name=name,
        policy=settings.policy,
        wait=settings.wait,
        default_reward=settings.default_reward,
        decisions=int(tally.traffic.sum()),
        rewards=int(tally.rewards.sum()),
        late=int(tally.late.sum()),
        learned=learned,
        mean=float(tally.earned.sum() / learned) if learned else None,
        gain=_gain(tally, settings),
        arms={
            arm.name: ArmSummary(
                retired=arm.retired,
                decisions=int(tally.traffic[place].sum()),
                rewards=int(tally.rewards[place]),
                mean=_mean(tally, place, settings),
                traffic=tally.traffic[place, :bins].astype(int).tolist(),
            )
            for place, arm in enumerate(snapshot.arms)
        },
        times=[datetime.fromtimestamp(start, UTC) for start in starts],
        warnings=warnings(tally, settings),
    )


def warnings(tally: Tally, settings: Settings) -> list[str]:
    decisions, rewards, late = (int(n.sum()) for n in (tally.traffic, tally.rewards, tally.late))
    if settings.wait is None and mostly_unrewarded(decisions, rewards):
        return [
            f"Only {rewards:,} of {decisions:,} decisions have a reward, and the others teach "
            "nothing. If no reward means no click, send a 0, or create the experiment with a wait."
        ]
    if late >= 10 and 4 * late > rewards:
        return [
            f"{late:,} of {late + rewards:,} rewards came after the wait, and were not learned. "
            "The wait may be too short."
        ]
    return []


def _mean(tally: Tally, arm: int, settings: Settings) -> Estimate:
    if not (count := tally.learned[arm]):
        return Estimate()
    value = float(tally.earned[arm] / count)
    if settings.reward_range is None:
        return Estimate(value)
    low, high = settings.reward_range
    ends = betting.interval(tally.evidence[arm], count, 0.0, 1.0, LEVEL)
    return widened(value, *(low + (high - low) * end for end in ends))


def _gain(tally: Tally, settings: Settings) -> Estimate:
    if not (count := tally.learned.sum()):
        return Estimate()
    value = float(tally.earned.sum() / count - tally.even[1] / tally.even[0])
    if settings.reward_range is None:
        return Estimate(value)
    span, most = settings.reward_range[1] - settings.reward_range[0], settings.largest_weight - 1
    lower, upper = np.clip(betting.interval(tally.even_evidence, count, -most, most, LEVEL), -1, 1)
    return widened(value, -span * upper, -span * lower)
