"""One round of a policy, seen from Python: the compiled calls, and the choice that they make."""

import math
import struct
from typing import Any

import numpy as np

from regretless.bandits.arms import Arm
from regretless.bandits.protocol import PROBABILITY, Policy
from regretless.core.compiling import Held, step


def own_generator(seed: int | None) -> np.random.Generator:
    """A stream apart from `default_rng(seed)`, from which a user may well be drawing rewards."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(b"arms")))


class Desk(Held):
    """A policy's state, with the buffers through which Python and compiled code talk."""

    def __init__(
        self, policy: Policy, arms: tuple[Arm, ...], width: int, rng: np.random.Generator, kind: Any
    ) -> None:
        self.policy, self.arms, self.kind = policy, arms, kind
        self.eligible = np.ones(len(arms), np.bool_)
        self._chances = np.zeros(len(arms))
        # A round's ticket and then its context. Plain bytes are the cheapest way in and out.
        record = np.zeros(len(policy.layout()) + width)
        self.ticket, self.context = np.split(record, [len(record) - width])
        self.record = record.data.cast("B")
        buffers = (self.eligible, self.context, self.ticket, self._chances)
        super().__init__(policy, *buffers, rng, np.random.default_rng(0))

    @step
    def act(self, for_real: bool) -> int:
        """Fill the ticket. Unless it is for real, the policy's generator is left alone."""
        policy, eligible, context, ticket, _, rng, spare_rng = self.contents
        return int(policy.act(eligible, context, ticket, rng if for_real else spare_rng))

    @step
    def learn(self, loss: float) -> None:
        policy, _, context, ticket, _, _, _ = self.contents
        policy.learn(ticket, context, loss)

    def probabilities(self) -> dict[Arm, float]:
        """Those of the round whose ticket is on the desk."""
        self._weigh()
        return dict(zip(self.arms, self._chances.tolist(), strict=True))

    @step
    def _weigh(self) -> None:
        policy, _, _, ticket, chances, _, _ = self.contents
        policy.probabilities(ticket, chances)


class Choice:
    """The arm that a policy chose, to be handed back with its reward.

    Attributes:
        arm: The arm's name.

    >>> import regretless as rl
    >>> rl.bandits.UCB(["a", "b"]).act(eligible=["b"])
    Choice(arm='b', probability=1)
    """

    __slots__ = ("_desk", "_learned", "_record", "arm")

    def __init__(self, arm: Arm, record: bytes, desk: Desk) -> None:
        self.arm = arm
        self._record = record
        self._desk = desk
        self._learned = False

    @property
    def probability(self) -> float:
        """The true probability with which this arm was chosen."""
        recorded: float = struct.unpack_from("2d", self._record)[PROBABILITY]
        return self.probabilities[self.arm] if math.isnan(recorded) else recorded

    @property
    def probabilities(self) -> dict[Arm, float]:
        """The probability that each arm had; 0 for one that was not eligible, or retired."""
        self._desk.record[:] = self._record
        return self._desk.probabilities()

    def __repr__(self) -> str:
        return f"Choice(arm={self.arm!r}, probability={self.probability:.4g})"
