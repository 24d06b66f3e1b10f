"""Follow the Leader for any loss and any set of actions, in plain Python."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from regretless.convex.domains import Domain
from regretless.convex.protocol import Lemma
from regretless.core.errors import InputError, quoted


class FollowTheLeader:
    """Play the action with the least total of your own loss over the outcomes so far.

    **It keeps every outcome, and round t costs at least t calls of the loss.** For quadratic loss
    `RunningMean` costs the same in every round, as `experts.FollowTheLeader` does on a finite set.

    Args:
        loss: `loss(action, outcome)`, a number.
        actions: A list of actions, of which the first wins a tie; or a `Ball`, `Box` or `Simplex`,
            which SciPy searches, for a smooth convex loss; or your own `argmin(outcomes)`.
        first: The first action. It defaults to the first of a list, or the centre of a domain.

    >>> from statistics import median
    >>> leader = FollowTheLeader(lambda a, z: abs(a - z), median, first=0)
    >>> for outcome in [1, 5, 2]:
    ...     leader.learn(outcome)
    >>> leader.act(), leader.lemma()
    (2, Lemma(regret=2.0, instability=4.0))
    """

    def __init__(
        self,
        loss: Callable[[Any, Any], float],
        actions: Iterable[Any] | Domain | Callable[[Sequence[Any]], Any],
        first: Any = None,
    ) -> None:
        if isinstance(actions, Domain):
            default = actions.region.centre.copy()
        elif callable(actions):
            default = None
        else:
            actions = list(actions) if isinstance(actions, Iterable) else []
            if not actions:
                raise InputError(
                    "actions must be a non-empty list, a domain or an argmin function."
                )
            default = actions[0]
        if first is None and default is None:
            raise InputError("With your own argmin, give the first action too: first=...")
        self._loss, self._actions = loss, actions
        self._leader = default if first is None else first
        self._outcomes: list[Any] = []
        self._loss_so_far = self._lookahead_loss = 0.0

    def act(self) -> Any:
        """The leader."""
        return copy.copy(self._leader)

    def learn(self, outcome: Any) -> None:
        """Take the round's outcome, and find the new leader."""
        loss = self._total(self._leader, [outcome])
        outcomes = [*self._outcomes, copy.copy(outcome)]
        leader = self._find_leader(outcomes)
        self._lookahead_loss += self._total(leader, [outcome])
        self._loss_so_far += loss
        self._leader, self._outcomes = leader, outcomes

    def lemma(self) -> Lemma:
        """The regret so far, and the lemma's limit on it, which holds if each argmin is exact."""
        best = self._total(self._leader, self._outcomes)
        return Lemma(self._loss_so_far - best, self._loss_so_far - self._lookahead_loss)

    def _find_leader(self, outcomes: list[Any]) -> Any:
        if isinstance(self._actions, Domain):
            return self._actions.minimise(lambda a: self._total(a, outcomes) / len(outcomes))
        if callable(self._actions):
            return self._actions(list(outcomes))
        return min(self._actions, key=lambda action: self._total(action, outcomes))

    def _total(self, action: Any, outcomes: list[Any]) -> float:
        total = math.fsum(self._loss(action, outcome) for outcome in outcomes)
        if math.isnan(total):
            raise InputError(f"The loss of the action {quoted(action)} is not a number.")
        return total
