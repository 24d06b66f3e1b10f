"""The handle on an expert rule, for the game in which a loss is revealed for every action."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from regretless.core import checks
from regretless.core.compiling import Held, Job, driver, step
from regretless.core.errors import InputError
from regretless.core.handle import Learner
from regretless.core.protocol import Vector
from regretless.experts.mixture import OWN_LOSS
from regretless.experts.protocol import Rule
from regretless.experts.sleeping import SleepingState


class _Steps(Held):
    @step
    def act(self) -> None:
        experts, advice, ticket = self.contents
        experts.act(advice, ticket)

    @step
    def learn(self) -> None:
        experts, losses, ticket = self.contents
        experts.learn(ticket, losses)


@driver
def _replay(experts: SleepingState, losses: Vector, tickets: Vector, first: int, last: int) -> None:
    for row in range(first, last):
        # A rule reads nothing from its advice but who is asleep.
        if not math.isnan(experts.act(losses[row], tickets[row])):
            experts.learn(tickets[row], losses[row])


class ExpertRule(Learner[SleepingState]):
    """Spreads weight over actions, then sees the loss of each.

    Attributes:
        actions: The actions' names; "0", "1" and so on if they were only counted.
    """

    charging: int = OWN_LOSS
    """How the rule is charged when it combines forecasts, unless `gradient=` says otherwise."""
    when_combining: ClassVar[Mapping[str, Any]] = {}
    """Options whose defaults differ when the rule combines forecasts."""

    def __init__(
        self, names: Sequence[str], rule: Rule, weights: Vector, /, **options: Any
    ) -> None:
        self.actions = tuple(names)
        if options.get("prior") is not None:
            options["prior"] = checks.per_action("The prior", options["prior"], names)
        super().__init__(names, SleepingState(rule, weights, np.empty(len(names))), options)
        self._advice = np.zeros(len(names))
        self._ticket = np.zeros(len(rule.layout()))
        self._steps = _Steps(self.state, self._advice, self._ticket)

    def act(self, awake: ArrayLike | None = None) -> Vector:
        """The weights for this round. `awake` says of each action whether it is available."""
        self._advice[:] = 0.0
        if awake is not None:
            available = checks.per_action("awake", awake, self.actions)
            if not np.isin(available, (0, 1)).all() or not available.any():
                raise InputError("awake must be True or False for each action, and True for one.")
            self._advice[available == 0] = math.nan
        self._steps.act()
        return self._ticket[: len(self.actions)].copy()

    def learn(
        self, losses: ArrayLike | Mapping[str, float], played: ArrayLike | None = None
    ) -> None:
        """Take the loss of each action, with None or NaN for one that was asleep.

        For a round that is learned late, `played` is what `act` returned at the time.
        """
        self._advice[:] = checks.per_action("The losses", losses, self.actions)
        asleep = np.isnan(self._advice)
        if asleep.all():
            return
        self._steps.act()
        if played is not None:
            weights = checks.per_action("played", played, self.actions)
            if not (weights >= 0).all() or abs(weights.sum() - 1) > 1e-6:
                raise InputError("played must be the weights that act returned, adding up to 1.")
            if weights[asleep].any():
                raise InputError("Every action that was played needs a loss.")
            self._ticket[: len(weights)] = weights
        self._steps.learn()

    def replay(self, losses: ArrayLike) -> Vector:
        """Act and learn on each row of `losses` in turn, and return the weights played."""
        table = checks.floats("The losses", losses)
        if table.ndim != 2 or table.shape[1] != len(self.actions):
            raise InputError(f"The losses must be a table of {len(self.actions)} columns.")
        tickets = np.zeros((len(table), len(self._ticket)))
        Job(_replay, len(table)).run(self.state, table, tickets)
        return tickets[:, : len(self.actions)]
