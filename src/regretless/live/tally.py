"""Running totals of an experiment, in a space that does not grow with its log."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless.core.protocol import Indices, Vector
from regretless.live.records import MICROSECONDS, Settings, Snapshot, dumped_arrays, loaded_arrays
from regretless.live.schema import DECIDED, LEARNED, REWARDED
from regretless.offpolicy import betting, estimators

BINS = 64
_EVIDENCE = (2, len(betting.STAKES))


@dataclasses.dataclass
class Tally:
    """The fields' names are keys of the stored JSON."""

    clock: Vector
    """When the first bin of `traffic` starts, and how long a bin is. It doubles as needed."""
    traffic: Vector
    """Decisions, by arm and bin."""
    rewards: Vector
    late: Vector
    learned: Vector
    earned: Vector
    """The sum of each arm's learned rewards."""
    evidence: Vector
    """About each arm's mean reward, scaled to [0, 1]."""
    even: Vector
    """The sums of an even split's importance weights, and of its weighted rewards."""
    even_evidence: Vector
    """About an even split's mean reward less ours, scaled alike."""

    @classmethod
    def loaded(cls, written: str | None, arms: int) -> "Tally":
        """As stored, with room for arms that were added since."""
        shapes = {
            "clock": (2,),
            "traffic": (arms, BINS),
            **dict.fromkeys(["rewards", "late", "learned", "earned"], (arms,)),
            "evidence": (arms, *_EVIDENCE),
            "even": (2,),
            "even_evidence": _EVIDENCE,
        }
        arrays = {name: np.zeros(shape) for name, shape in shapes.items()}
        for name, stored in loaded_arrays(written or "{}").items():
            arrays[name][: len(stored)] = stored
        return cls(**arrays)

    def dumped(self) -> str:
        return dumped_arrays(vars(self))

    def add(self, rows: Sequence[Any], snapshot: Snapshot, settings: Settings) -> None:
        """Count what has happened to these decisions since they were last counted."""

        def marked(event: int) -> tuple[list[Any], Indices]:
            chosen = [row for row in rows if row.uncounted & event]
            return chosen, np.array([snapshot.places[row.arm] for row in chosen], np.int64)

        decided, arms = marked(DECIDED)
        if decided:
            self._add_traffic(arms, np.array([row.time for row in decided], np.float64))
        rewarded, arms = marked(REWARDED)
        late = np.array([bool(row.late) for row in rewarded], np.bool_)
        np.add.at(self.rewards, arms[~late], 1)
        np.add.at(self.late, arms[late], 1)
        learned, arms = marked(LEARNED)
        if learned:
            rewards = np.array([settings.outcome(row) for row in learned])
            weights = [1 / (int(r.eligible, 16).bit_count() * r.probability) for r in learned]
            self._add_outcomes(arms, rewards, np.array(weights), settings)

    def _add_traffic(self, arms: Indices, times: Vector) -> None:
        if not self.clock[1]:
            self.clock[:] = times.min() // MICROSECONDS * MICROSECONDS, MICROSECONDS
        while times.max() >= self.clock[0] + BINS * self.clock[1]:
            merged = self.traffic[:, ::2] + self.traffic[:, 1::2]
            self.traffic = np.hstack([merged, np.zeros_like(merged)])
            self.clock[1] *= 2
        # A worker whose clock is behind may report a time before the first.
        bins = np.maximum(times - self.clock[0], 0) // self.clock[1]
        np.add.at(self.traffic, (arms, bins.astype(np.int64)), 1)

    def _add_outcomes(
        self, arms: Indices, rewards: Vector, weights: Vector, settings: Settings
    ) -> None:
        if settings.reward_range:
            low, high = settings.reward_range
            scaled = (rewards - low) / (high - low)
            for arm in np.unique(arms):
                self.evidence[arm] += betting.evidence(scaled[arms == arm], 0.0, 1.0)
            count = self.learned.sum()
            total = (self.earned.sum() - count * low) / (high - low)
            counts = np.maximum(count + np.arange(len(arms)), 1)
            baseline = np.clip((total + np.cumsum(scaled) - scaled) / counts, 0, 1)
            most = settings.largest_weight - 1
            gains = estimators.gains(weights, scaled, baseline)
            self.even_evidence += betting.evidence(gains, -most, most)
        np.add.at(self.learned, arms, 1)
        np.add.at(self.earned, arms, rewards)
        self.even += [weights.sum(), weights @ rewards]
