"""The handle on a learner that plays a point and sees a gradient."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from regretless.convex.domains import Domain
from regretless.convex.protocol import Curvature, Optimiser
from regretless.convex.routes import Routes
from regretless.core import checks
from regretless.core.compiling import Held, Job, driver, step
from regretless.core.errors import InputError
from regretless.core.handle import Learner
from regretless.core.protocol import Vector

LARGEST_GRADIENT = 1e50


class _Steps(Held):
    @step
    def act(self) -> None:
        optimiser, ticket, _, rng = self.contents
        optimiser.act(ticket, rng)

    @step
    def learn(self) -> None:
        optimiser, ticket, gradient, _ = self.contents
        optimiser.learn(ticket, gradient)


@driver
def _replay(
    optimiser: Optimiser, tickets: Vector, gradients: Vector, rng: Generator, first: int, last: int
) -> None:
    for row in range(first, last):
        optimiser.act(tickets[row], rng)
        optimiser.learn(tickets[row], gradients[row])


def numbers(what: str, values: ArrayLike, width: int, *, table: bool = False) -> Vector:
    """`width` numbers, or rows of them, none missing or so large that a step could overflow."""
    array = checks.floats(what, values)
    if array.ndim != (2 if table else 1) or array.shape[-1] != width:
        expected = f"a table of {width} columns" if table else f"{width} numbers"
        raise InputError(f"{what}: expected {expected}, got shape {array.shape}.")
    if not (np.abs(array) <= LARGEST_GRADIENT).all():
        raise InputError(f"{what}: none may be missing, or above {LARGEST_GRADIENT:g} in size.")
    return array


class ConvexLearner(Learner[Optimiser]):
    """Plays a point of its domain, then sees the gradient of a convex loss at that point.

    Attributes:
        domain: The set in which it plays.
    """

    is_random = False
    """Whether it draws its points, so that its bound is on the mean over those draws."""

    def __init__(self, domain: Domain | Routes, state: Optimiser, /, **options: Any) -> None:
        self.domain = domain
        if options.get("seed") is not None:
            options["seed"] = checks.whole_number("seed", options["seed"], most=2**128)
        super().__init__(domain.description, state, options)
        # A learner that never draws has a fixed seed, so that equal states save to equal bytes.
        self._rng = np.random.default_rng(options.get("seed") if self.is_random else 0)
        self._ticket = np.zeros((1, len(state.layout())))
        self._point = self._ticket[0, : domain.dimension]
        self._gradient = np.zeros(domain.dimension)
        self._steps = _Steps(self.state, self._ticket[0], self._gradient, self._rng)
        self._acted = self._learned_late = False

    def act(self) -> Vector:
        """The point for this round. It stays the same until something is learned."""
        if not self._acted:
            self._steps.act()
            self._acted = True
        return self._point.copy()

    def learn(self, gradient: ArrayLike, played: ArrayLike | None = None) -> None:
        """Take the gradient of the round's loss at the point played.

        For a round that is learned late, `played` is what `act` returned at the time.
        """
        self._gradient[:] = self._gradients(gradient, table=False)
        then = None if played is None else numbers("played", played, len(self._point))
        now = self.act()
        if then is not None and (then != now).any():
            self._point[:], self._learned_late = then, True
        self._steps.learn()
        self._acted = False

    def replay(self, gradients: ArrayLike) -> Vector:
        """Act and learn on linear losses, one for each row, and return the points played."""
        table = self._gradients(gradients, table=True)
        tickets = np.zeros((len(table), self._ticket.size))
        first = 0
        if self._acted and len(table) > 0:  # `act` has already chosen the first point.
            tickets[:1], first = self._ticket, 1
            self.learn(table[0])
        Job(_replay, len(table) - first).run(self.state, tickets[first:], table[first:], self._rng)
        return tickets[:, : len(self._point)]

    def bound(self, *, exp_concavity: float = 0.0, strong_convexity: float = 0.0) -> float | None:
        """A proven limit on the regret so far to any point of the domain; None after a late round.

        It holds for any convex losses. Some learners have a smaller one if every loss is known to
        be exp-concave or strongly convex, with the constant given.
        """
        curvature = Curvature(
            checks.number("exp_concavity", exp_concavity, least=0),
            checks.number("strong_convexity", strong_convexity, least=0),
        )
        return None if self._learned_late else self.state.bound(curvature)

    def _gradients(self, gradients: ArrayLike, table: bool) -> Vector:
        array = numbers("The gradient", gradients, len(self._point), table=table)
        if isinstance(self.domain, Routes) and (array < 0).any():
            raise InputError("The time that a road took cannot be negative.")
        return array

    def _extras(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        flags = {"acted": self._acted, "learned_late": self._learned_late}
        ticket = self._ticket if self._acted else np.zeros_like(self._ticket)
        return {"generator": self._rng.bit_generator.state, **flags}, {"ticket": ticket}

    def _resume_extras(self, extras: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        self._rng.bit_generator.state = extras["generator"]
        self._acted, self._learned_late = extras["acted"], extras["learned_late"]
        self._ticket[:] = arrays["ticket"]
