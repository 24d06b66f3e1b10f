"""The two shapes of a learner that listens to experts.

Both are shown the experts' *advice* before they act: a number for each, NaN for one that sleeps.
"""

from typing import NamedTuple, Protocol

from regretless.core.protocol import SHARED, State, Vector

VALUE, OFFSET, WEIGHTS = 0, 1, 2
"""A forecaster's ticket starts: the forecast, its offset, and a weight for each expert."""

TINY = 1e-300
"""A floor for a divisor that is 0 until the experts first disagree."""


class Rule(State, Protocol):
    """Scores experts by their regrets. It knows nothing of losses, forecasts or normalising."""

    def act(self, advice: Vector, ticket: Vector) -> None:
        """Start the ticket with a score of at least 0 for each expert, in any unit."""

    def learn(self, ticket: Vector, regrets: Vector) -> None:
        """Take this round's regrets: our loss less each expert's, and 0 for a sleeper."""

    def forget(self, keep: float) -> None:
        """Act from now on as if all past regrets had been `keep` times what they were."""

    def bounds(self) -> Vector | None:
        """A proven limit on the total regret to each expert, if no round was learned late."""


class Row(NamedTuple):
    """All that is known of a row when it is forecast."""

    forecasts: Vector
    context: Vector
    """Other columns that are known in advance; see `experts/context.py`."""
    place: int
    """How many rows of its series come before it among those that are forecast at once."""
    is_sampled: bool
    """Whether parts that are shared by all series may learn from it."""
    unit: float
    """The size of its series' errors, by which shared parts weigh it. It is 1 unless screened."""

    def with_forecasts(self, forecasts: Vector) -> "Row":
        """The same row for a rule that weighs other forecasts, such as a stack's candidates."""
        return Row(forecasts, self.context, self.place, self.is_sampled, self.unit)

    def in_unit(self, unit: float) -> "Row":
        return Row(self.forecasts, self.context, self.place, self.is_sampled, unit)


class Blend(State, Protocol):
    """Turns the experts' forecasts into one: their weighted sum, plus an offset."""

    def act(self, row: Row, ticket: Vector) -> None:
        """Fill the ticket. With every expert asleep the forecast is NaN and the weights are 0."""

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        """Take the outcome of a round in which some expert was awake."""

    def end_round(self, is_sampled: bool) -> None:
        """Called before each forecast: the outcomes learned since the last one make a *round*.

        They arrived together and are alike, so some rules count them as one piece of evidence.
        """

    def bounds(self) -> Vector | None:
        """As for a `Rule`."""


def context_width(state: object) -> int:
    """How many columns of a context some part of this state reads."""
    parts = state if isinstance(state, tuple) else ()
    return max([getattr(state, "context_width", 0), *map(context_width, parts)])


def learns_by_series(state: object) -> bool:
    """Whether some part wants all the horizons and quantile levels of a series in one learner."""
    parts = state if isinstance(state, tuple) else ()
    return getattr(state, "learns_by_series", False) or any(map(learns_by_series, parts))


def blend_layout(experts: int) -> list[int]:
    return [SHARED, SHARED, *range(experts)]
