"""Inverse-error weights."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.compiling import larger
from regretless.core.protocol import ALL_SERIES, Cell, PerAction, Scratch, Setting, Vector, cell
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import TINY, WEIGHTS, Row, blend_layout
from regretless.experts.sleeping import mean_of_awake
from regretless.experts.weighing import issue_weighted
from regretless.losses.kernels import LOG, SQUARE, LossState
from regretless.losses.named import parse_loss

_OWN, _TYPICAL, _OPEN_OWN, _OPEN_TYPICAL = range(4)
_LEAST_RATIO = 1e-12
_SHARED_PRIOR_ROUNDS, _SHARED_MEMORY = 0.3, 100.0


class Record(NamedTuple):
    """Each expert's loss, and the experts' mean loss on the same rows. Each round weighs 1."""

    losses: PerAction
    typical: Cell
    open_typical: Cell
    open_rows: Cell
    rounds: Cell
    prior_rounds: float
    """How many rounds a first guess at a ratio is worth."""
    keep: float

    def update(self, guesses: Vector) -> None:
        """Turn a guess at each expert's loss over the typical one into our estimate of it."""
        if self.typical[0] < TINY:
            return
        losses, mass = self.losses, self.prior_rounds * self.typical[0] / self.rounds[0]
        for k in range(len(losses)):
            guesses[k] = (losses[k, _OWN] + mass * guesses[k]) / (losses[k, _TYPICAL] + mass)

    def add(self, losses: Vector, typical: float) -> None:
        for k in range(len(losses)):
            if not math.isnan(losses[k]):
                self.losses[k, _OPEN_OWN] += losses[k]
                self.losses[k, _OPEN_TYPICAL] += typical
        self.open_typical[0] += typical
        self.open_rows[0] += 1.0

    def end_round(self) -> None:
        if not self.open_rows[0]:
            return
        losses, keep, share = self.losses, self.keep, 1.0 / self.open_rows[0]
        for k in range(len(losses)):
            losses[k, _OWN] = keep * losses[k, _OWN] + share * losses[k, _OPEN_OWN]
            losses[k, _TYPICAL] = keep * losses[k, _TYPICAL] + share * losses[k, _OPEN_TYPICAL]
            losses[k, _OPEN_OWN] = losses[k, _OPEN_TYPICAL] = 0.0
        self.typical[0] = keep * self.typical[0] + share * self.open_typical[0]
        self.rounds[0] = keep * self.rounds[0] + 1.0
        self.open_typical[0] = self.open_rows[0] = 0.0


class SharedRecord(NamedTuple):
    record: Annotated[Record, ALL_SERIES]

    def update(self, guesses: Vector) -> None:
        self.record.update(guesses)

    def add(self, losses: Vector, typical: float) -> None:
        self.record.add(losses, typical)

    def end_round(self) -> None:
        self.record.end_round()


class NoRecord(NamedTuple):
    """In place of a `SharedRecord`, for series that learn alone."""

    average: float = 1.0

    def update(self, guesses: Vector) -> None:
        guesses[:] = self.average

    def add(self, losses: Vector, typical: float) -> None:
        pass

    def end_round(self) -> None:
        pass


class InverseErrorState(NamedTuple):
    own: Record
    others: Any
    loss: LossState
    prior: Setting
    losses: Scratch
    power: float
    trim: float
    has_prior: bool

    @property
    def learns_by_series(self) -> bool:
        return True

    def act(self, row: Row, ticket: Vector) -> None:
        # A square and a log loss grow about twice as fast with the error as the others do.
        is_steep = self.loss.kind[0] == SQUARE or self.loss.kind[0] == LOG
        power, least = self.power * (1.0 if is_steep else 2.0), math.inf
        ratios = ticket[WEIGHTS : WEIGHTS + len(self.prior)]
        ratios[:] = 1.0
        self.others.update(ratios)
        self.own.update(ratios)
        for k in range(len(ratios)):
            ratios[k] = larger(ratios[k], _LEAST_RATIO)
            least = least if math.isnan(row.forecasts[k]) else min(least, ratios[k])
        if power == 2.0:  # The usual power, at a tenth of the cost.
            for k in range(len(ratios)):
                ratios[k] = self.prior[k] * min(least / ratios[k], 1.0) ** 2
        else:
            for k in range(len(ratios)):
                ratios[k] = self.prior[k] * min(least / ratios[k], 1.0) ** power
        follows_prior = self.has_prior and not self.own.rounds[0]
        issue_weighted(row.forecasts, ticket, 0.0 if follows_prior else self.trim)

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        scale = self.loss.per_unit(row.unit)
        for k in range(len(self.losses)):
            loss = scale * self.loss.value(row.forecasts[k], outcome)
            self.losses[k] = math.nan if math.isnan(row.forecasts[k]) else loss
        typical = mean_of_awake(self.losses)
        self.own.add(self.losses, typical)
        if row.is_sampled:
            self.others.add(self.losses, typical)

    def end_round(self, is_sampled: bool) -> None:
        self.own.end_round()
        if is_sampled:
            self.others.end_round()

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return blend_layout(len(self.prior))


class InverseError(Forecaster):
    """Weigh each expert by 1/MSE², or by 1/loss⁴ under absolute or pinball loss. O(K) a round.

    It makes up its mind within a few rounds, which suits short backtests. All the horizons and
    quantile levels of a series share one record. An expert's loss is taken relative to the experts'
    mean loss on the same rows, so one that sleeps through hard rows gains nothing by it.

    Args:
        experts: How many experts there are, or their names.
        power: The power of the mean squared error.
        memory: About how many rounds it remembers; by default all.
        trim: The share of the weight to drop at each end of a row's forecasts.
        borrow: In a panel, how many rounds of a series' own the record of all series is worth.
        prior: The first weights, and a factor on all later ones.
        loss: The loss to lower.

    >>> rule = InverseError(2, power=1)
    >>> for _ in range(1000):
    ...     rule.learn(rule.predict([11, 12]), 10)
    >>> [round(weight, 2) for weight in rule.predict([11, 12]).weights.values()]
    [0.8, 0.2]
    """

    name = "inverse_error"
    guarantee = "None: it is a rule of thumb."

    def __init__(
        self,
        experts: checks.Actions,
        power: float = 2.0,
        *,
        memory: float | None = None,
        trim: float = 0.0,
        borrow: float = 0.0,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        rounds = math.inf if memory is None else checks.number("memory", memory, above=1)
        borrowed = checks.number("borrow", borrow, least=0, most=1e6)
        everyone = SharedRecord(_fresh_record(len(names), _SHARED_PRIOR_ROUNDS, _SHARED_MEMORY))
        state = InverseErrorState(
            own=_fresh_record(len(names), borrowed or _SHARED_PRIOR_ROUNDS, rounds),
            others=everyone if borrowed else NoRecord(),
            loss=scoring.state(),
            prior=checks.prior_weights(prior, names),
            losses=np.empty(len(names)),
            power=checks.number("power", power, least=0, most=10),
            trim=checks.number("trim", trim, least=0, most=0.49),
            has_prior=prior is not None,
        )
        options = {"power": power, "memory": memory, "trim": trim, "borrow": borrow}
        super().__init__(names, state, scoring, **options, prior=prior, loss=scoring.spec)


def _fresh_record(experts: int, prior_rounds: float, memory: float) -> Record:
    return Record(
        np.zeros((experts, 4)), cell(), cell(), cell(), cell(), prior_rounds, 1 - 1 / memory
    )
