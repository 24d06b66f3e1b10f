"""One experiment: deciding, rewarding, changing arms and reading results."""

import dataclasses
import logging
import secrets
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from regretless.core.errors import InputError, quoted
from regretless.live import inputs, records
from regretless.live.errors import Conflict, NotFound
from regretless.live.records import MICROSECONDS, Arm, Snapshot
from regretless.live.repository import BATCH, Repository
from regretless.live.schema import DECIDED
from regretless.live.summarising import summarise, warnings
from regretless.live.summary import Summary

if TYPE_CHECKING:
    import polars as pl

    from regretless.bandits.bandit import Bandit

Receipt = Literal["accepted", "late", "repeated"]

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Decision:
    """An arm that was chosen and logged.

    Attributes:
        id: What to quote with its reward.
        arm: The arm to show.
        probability: The chance with which that arm was drawn.

    >>> import regretless as rl
    >>> headline = rl.live.Store("sqlite://").create("headline", ["a", "b"])
    >>> headline.decide(eligible=["b"], id="visit")
    Decision(id='visit', arm='b', probability=1.0, repeated=False)
    """

    id: str
    arm: str
    probability: float
    repeated: bool = dataclasses.field(default=False, compare=False)
    """Whether it was made by an earlier call with this id."""


class Experiment:
    """Made by a `Store`. Any number of threads and processes may use the same experiment.

    Attributes:
        name: Its name in the store.

    >>> import regretless as rl
    >>> headline = rl.live.Store("sqlite://").create("headline", ["a", "b"])
    >>> headline.reward(headline.decide().id, 1)
    'accepted'
    >>> headline.log()["status"].to_list()
    ['rewarded']
    """

    def __init__(self, name: str, repository: Repository) -> None:
        self.name = name
        self._repository, self._settings = repository, repository.settings
        self._calls, self._next_maintenance, self._warned = 0, 0.0, False

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r}: {self._settings.policy}>"

    @property
    def arms(self) -> list[str]:
        """The arms in play."""
        snapshot = self._current()
        return snapshot.names(snapshot.in_play)

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The lowest and highest reward, or None if rewards are unbounded."""
        return self._settings.reward_range

    @property
    def floor(self) -> float:
        """No eligible arm has ever had a lower probability."""
        return self._settings.floor_among(len(self._current().arms))

    @property
    def _largest_even_weight(self) -> float:
        return self._settings.largest_weight

    def decide(
        self, context: Any = None, *, eligible: Iterable[str] | None = None, id: Any = None
    ) -> Decision:
        """Choose an arm, from `eligible` if given. The decision is on disk when this returns.

        A call with an `id` that is already in the log returns that first decision, whatever
        `context` and `eligible` now say.
        """
        now = records.now()
        # Ids that rise with time keep the index's newest pages together.
        key = f"{now:014x}{secrets.token_hex(9)}" if id is None else inputs.decision_id(id)
        written, repository, wait = (
            inputs.context_json(context),
            self._repository,
            self._settings.wait,
        )
        self._maintain()
        with repository.database.connect() as connection:
            snapshot = repository.current(connection)
            try:
                offered = snapshot.eligible(eligible)
                distribution = repository.policy.distribution(snapshot, offered, written)
            except InputError:
                # A retry must get its answer even if its arms have been retired since.
                if (first := repository.find(connection, key)) is None:
                    raise
                return Decision(key, first.arm, first.probability, repeated=True)
            arm, probability = distribution.draw(self._settings.seed, key)
            now = records.now()
            row = {
                "id": key,
                "time": now,
                "version": snapshot.version,
                "arm": arm,
                "probability": probability,
                "eligible": f"{offered:x}",
                "context": written,
                "due": None if wait is None else now + round(wait * MICROSECONDS),
                "uncounted": DECIDED,
            }
            if not repository.append(connection, row) and (
                first := repository.find(connection, key)
            ):
                return Decision(key, first.arm, first.probability, repeated=True)
        return Decision(key, arm, probability)

    def reward(self, id: Any, reward: float) -> Receipt:
        """Record the reward of the decision with that id. It is on disk when this returns.

        Returns:
            "accepted"; "late" if the wait was over, so that it is logged and not learned; or
            "repeated" if the decision had this reward already.

        Raises:
            NotFound: No decision has that id.
            Conflict: The decision has a different reward.
            InputError: The reward is out of range.
        """
        if isinstance(id, Decision):
            raise InputError("reward takes the decision's id: pass decision.id.")
        key, repository = inputs.decision_id(id), self._repository
        reward = repository.policy.check_reward(reward)
        self._maintain()
        if row := repository.reward(key, reward):
            return "late" if row.late else "accepted"
        with repository.database.connect() as connection:
            row = repository.find(connection, key)
        if row is None or row.reward is None:  # No reward: decided after the update above.
            raise NotFound(f"{quoted(self.name)} has no decision {quoted(key)}.")
        if row.reward != reward:
            raise Conflict(f"Decision {quoted(key)} has the reward {row.reward}, not {reward}.")
        return "repeated"

    def probabilities(
        self, context: Any = None, *, eligible: Iterable[str] | None = None
    ) -> dict[str, float]:
        """The chance of each eligible arm if `decide` were called now."""
        self.settle()
        snapshot, written = self._current(), inputs.context_json(context)
        distribution = self._repository.policy.distribution(
            snapshot, snapshot.eligible(eligible), written
        )
        return dict(zip(distribution.arms, distribution.chances, strict=True))

    def add_arm(self, arm: str) -> None:
        """Put an arm in play, or bring a retired one back. If it is in play, nothing changes."""
        name, repository = inputs.text("An arm's name", arm), self._repository
        with repository.database.transaction() as connection:
            snapshot = repository.current(connection, lock=True)
            arms = [old._replace(retired=old.retired and old.name != name) for old in snapshot.arms]
            changes = {}
            if name not in snapshot.places:
                inputs.arm_names([*snapshot.places, name])
                arms.append(Arm(name, snapshot.learned, False))
                changes["state"] = repository.policy.with_arm(snapshot, name)
            self._settings.check_floor(sum(not each.retired for each in arms))
            if arms != snapshot.arms:
                repository.change_arms(connection, arms, **changes)

    def retire_arm(self, arm: str) -> None:
        """Choose an arm no more. Rewards still on their way to it are credited to it alone."""
        name, repository = inputs.text("An arm's name", arm), self._repository
        with repository.database.transaction() as connection:
            snapshot = repository.current(connection, lock=True)
            if name not in snapshot.places:
                raise NotFound(snapshot.unknown(name))
            arms = [old._replace(retired=old.retired or old.name == name) for old in snapshot.arms]
            if all(each.retired for each in arms):
                raise Conflict(f"{quoted(name)} is the last arm in play; add another first.")
            if arms != snapshot.arms:
                repository.change_arms(connection, arms)

    def settle(self) -> None:
        """Learn every decision whose wait has ended. The other calls do this as they go."""
        now = records.now()
        while self._repository.settle(now):
            pass

    def summary(self) -> Summary:
        """Counts, each arm's mean and the gain over an even split, without reading the log."""
        self.settle()
        now = records.now()
        while self._repository.count(now):
            pass
        return summarise(self.name, self._settings, *self._repository.tally())

    def log(self) -> "pl.DataFrame":
        """Every decision, in the order made. docs/live.md describes the columns."""
        from regretless.live.log import log_frame

        self.settle()
        return log_frame(self._repository)

    def learner(self, *, from_log: bool = False) -> "Bandit":
        """A copy of the policy as it is stored, or as rebuilt from the log alone."""
        self.settle()
        repository = self._repository
        with repository.database.connect() as connection:
            snapshot = repository.current(connection)
            if from_log:
                learner = repository.policy.rebuilt(
                    snapshot, repository.learned_rows(connection, snapshot)
                )
            else:
                learner = repository.policy.stored(snapshot)
        for name in snapshot.names(~snapshot.in_play):
            learner.retire_arm(name)
        return learner

    def _current(self) -> Snapshot:
        with self._repository.database.connect() as connection:
            return self._repository.current(connection)

    def _maintain(self) -> None:
        """Now and then, settle and count one batch, so that no backlog builds up."""
        self._calls += 1
        if self._calls < BATCH // 2 and time.monotonic() < self._next_maintenance:
            return
        pause = min(1.0, (self._settings.wait or 10.0) / 10)
        self._calls, self._next_maintenance = 0, time.monotonic() + pause
        now = records.now()
        more_to_settle, more_to_count = self._repository.settle(now), self._repository.count(now)
        if more_to_settle or more_to_count:
            self._calls = BATCH // 2 - 10  # Catch up sooner.
        if not self._warned:
            for warning in warnings(self._repository.tally()[1], self._settings):
                self._warned = True
                _log.warning("Experiment %r: %s", self.name, warning)
