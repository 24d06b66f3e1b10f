"""An experiment's learner: from a stored state to a draw, and from rewards to the next state."""

import bisect
import functools
import hashlib
import itertools
import json
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless.core.errors import InputError, quoted
from regretless.core.protocol import Vector
from regretless.core.saving import DAMAGE
from regretless.core.specs import parse
from regretless.core.state import learned_arrays, restore
from regretless.live.errors import Unavailable
from regretless.live.records import Settings, Snapshot, dumped_arrays

if TYPE_CHECKING:
    from regretless.bandits.bandit import Bandit

MOST_STATE = 1_000_000
"""The most numbers that a learner may keep: each reward writes them all."""
_MOST_CACHED = 256


class ArmDistribution(NamedTuple):
    arms: list[str]
    chances: list[float]
    cumulative: list[float]

    def draw(self, seed: int, decision_id: str) -> tuple[str, float]:
        """An arm and its probability. The same seed, id and distribution give the same arm."""
        digest = hashlib.blake2b(f"{seed}:{decision_id}".encode(), digest_size=8).digest()
        point = int.from_bytes(digest) / 2**64
        place = bisect.bisect(self.cumulative, point, hi=len(self.arms) - 1)
        return self.arms[place], self.chances[place]


def floored(chances: Vector, floor: float) -> Vector:
    """Raise each probability to `floor`, and scale the others down in proportion.

    >>> floored(np.array([0.0, 0.1, 0.3, 0.6]), 0.1).round(3).tolist()
    [0.1, 0.1, 0.267, 0.533]
    """
    descending = np.sort(chances)[::-1]
    # The scale if the first k arms stay above the floor; the right k gives the smallest.
    raised = np.arange(len(chances))[::-1]
    scale = np.min((1 - floor * raised) / np.cumsum(descending))
    return np.asarray(np.clip(scale * chances, floor, 1.0))


def new_learner(policy: str, arms: Sequence[str]) -> "Bandit":
    from regretless.offpolicy.learners import bandit  # Reading results needs no learner.

    if not isinstance(policy, str):
        raise InputError(
            f"The policy must be text, such as a bandit's .spec, not {quoted(policy)}."
        )
    if (spec := parse(policy)).name == "uniform":
        raise InputError("For an even split, use the policy epsilon_greedy(epsilon=1).")
    return bandit(spec, arms)


def dumped_state(learner: "Bandit") -> str:
    arrays = learned_arrays(learner.state)
    if sum(array.size for array in arrays.values()) > MOST_STATE:
        raise InputError(f"A live policy may keep at most {MOST_STATE:,} numbers; that keeps more.")
    return dumped_arrays(arrays)


class Policy:
    """Works on one learner, which is overwritten with the stored state before every use.

    So a transaction that fails leaves nothing behind in memory.
    """

    def __init__(self, settings: Settings, first: Snapshot) -> None:
        self._settings, self._first = settings, first
        self._lock = threading.Lock()

    def check_reward(self, reward: float) -> float:
        self._learner.check_reward(reward)
        return float(reward)

    def distribution(
        self, snapshot: Snapshot, eligible: int, context: str | None
    ) -> ArmDistribution:
        if known := snapshot.distributions.get(eligible):
            return known  # type: ignore[no-any-return]
        arms = snapshot.names(eligible)
        with self._lock:
            learner = self._learner_at(snapshot)
            by_arm = learner.probabilities(_parsed_context(learner, context), eligible=arms)
        floor = self._settings.floor_among(len(arms))
        chances = floored(np.array([by_arm[arm] for arm in arms]), floor).tolist()
        distribution = ArmDistribution(arms, chances, list(itertools.accumulate(chances)))
        if not learner.context_width and len(snapshot.distributions) < _MOST_CACHED:
            snapshot.distributions[eligible] = distribution
        return distribution

    def after(self, snapshot: Snapshot, decisions: Iterable[Any]) -> str:
        """The state once these rows of the log are learned."""
        with self._lock:
            learner = self._learner_at(snapshot)
            for decision in decisions:
                self._learn(learner, snapshot, decision)
            return dumped_state(learner)

    def compile(self) -> None:
        """Compile all that deciding and learning need, on a learner that is thrown away."""
        arms = list(self._first.places)
        learner = new_learner(self._settings.policy, arms)
        context = _blank_context(learner)
        learner.probabilities(context, eligible=arms)
        reward = (learner.reward_range or (0.0,))[0]
        learner.learn_logged(
            arms[0], reward=reward, probability=1.0, context=context, eligible=arms
        )
        learner._step_buffers.compile()

    def with_arm(self, snapshot: Snapshot, name: str) -> str:
        learner = self.stored(snapshot)
        learner.add_arm(name)
        return dumped_state(learner)

    def stored(self, snapshot: Snapshot) -> "Bandit":
        """A copy of the stored learner, which the caller may change."""
        return _restored(new_learner(self._settings.policy, list(snapshot.places)), snapshot)

    def rebuilt(self, snapshot: Snapshot, decisions: Iterable[Any]) -> "Bandit":
        """A fresh learner that has learned these rows, and met each arm when the stored one did."""
        added_later = [arm for arm in snapshot.arms if arm.since > 0]
        first = [arm.name for arm in snapshot.arms if arm.since == 0]
        learner = new_learner(self._settings.policy, first)
        for decision in decisions:
            self._learn(learner, snapshot, decision)
            while added_later and added_later[0].since <= decision.learned:
                learner.add_arm(added_later.pop(0).name)
        return learner

    @functools.cached_property
    def _learner(self) -> "Bandit":
        return new_learner(self._settings.policy, list(self._first.places))

    def _learner_at(self, snapshot: Snapshot) -> "Bandit":
        if len(self._learner.arms) != len(snapshot.arms):
            self._learner = new_learner(self._settings.policy, list(snapshot.places))
        return _restored(self._learner, snapshot)

    def _learn(self, learner: "Bandit", snapshot: Snapshot, decision: Any) -> None:
        learner.learn_logged(
            decision.arm,
            reward=self._settings.outcome(decision),
            probability=decision.probability,
            context=_parsed_context(learner, decision.context),
            eligible=snapshot.names(int(decision.eligible, 16)),
        )


def _restored(learner: "Bandit", snapshot: Snapshot) -> "Bandit":
    try:
        restore(learned_arrays(learner.state), snapshot.state)
    except DAMAGE as error:
        raise Unavailable(f"the experiment's stored learner is damaged ({error})") from None
    return learner


def _blank_context(learner: "Bandit") -> list[float | None] | None:
    if not learner.context_width:
        return None
    features = parse(learner.spec).options["features"]
    if isinstance(features, int):
        return [0.0] * features
    return [0.0 if isinstance(feature, str) else None for feature in features]


def _parsed_context(learner: "Bandit", context: str | None) -> Any:
    return json.loads(context) if context and learner.context_width else None
