"""Correcting the errors that all the experts share, which no weighing of them can."""

import math
from typing import NamedTuple

from regretless.core import checks
from regretless.core.protocol import SHARED, Cell, Vector, cell
from regretless.core.specs import Spec, parse
from regretless.experts.building import build_blend
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Blend, Row, blend_layout
from regretless.experts.sleeping import any_negative, mean_of_awake
from regretless.losses.kernels import LOG, LossState
from regretless.losses.named import parse_loss
from regretless.meta.blocks import Blocks, fresh_blocks
from regretless.meta.recipes import pinned
from regretless.meta.residuals import Evidence, Regression, fresh_evidence, fresh_regression
from regretless.meta.top_rule import TopRule, fresh_top_rule

_STAMP, _PROPOSAL, _PLAIN, _CORRECTED, _CHOSEN = range(5)
"""Our own cells of the ticket. From `_PLAIN` on they are the top rule's."""


class CorrectedState(NamedTuple):
    """Its ticket: the usual start, our own cells, and the inner rule's ticket."""

    inner: Blend
    regression: Regression
    evidence: Evidence
    referee: TopRule
    blocks: Blocks
    seen_negative: Cell
    loss: LossState
    keep: float
    inner_start: int

    def act(self, row: Row, ticket: Vector) -> None:
        forecasts = row.forecasts
        head = WEIGHTS + len(forecasts)
        own, theirs = ticket[head : self.inner_start], ticket[self.inner_start :]
        self.inner.act(row, theirs)
        plain = theirs[VALUE]
        proposal = self.regression.predict(plain, mean_of_awake(forecasts) - plain)
        if self.loss.kind[0] == LOG:
            proposal = min(max(proposal, -plain / 2.0), (1.0 - plain) / 2.0)
        elif not (self.seen_negative[0] or any_negative(forecasts)):
            proposal = max(proposal, -plain)
        own[_STAMP], own[_PROPOSAL] = self.blocks.lessons[0], proposal
        own[_PLAIN], own[_CORRECTED] = plain, plain + self.evidence.trust() * proposal
        self.referee.act(row, own[_PLAIN:])
        for k in range(head):
            ticket[k] = theirs[k]
        if not math.isnan(plain):
            ticket[VALUE] = own[_CHOSEN + VALUE]
            ticket[OFFSET] += ticket[VALUE] - plain

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        forecasts = row.forecasts
        own = ticket[WEIGHTS + len(forecasts) : self.inner_start]
        self.inner.learn(ticket[self.inner_start :], row, outcome)
        self.referee.learn(own[_PLAIN:], row, outcome)
        if self.blocks.opens_block(own[_STAMP]):
            self.regression.open_block(self.keep)
            self.evidence.open_block()
        plain, proposal = own[_PLAIN], own[_PROPOSAL]
        pull = -self.loss.slope(plain, outcome)
        self.regression.learn(plain, mean_of_awake(forecasts) - plain, outcome - plain, pull)
        change = self.loss.value(plain + proposal, outcome) - self.loss.value(plain, outcome)
        self.evidence.learn(proposal * pull, change)
        if outcome < 0.0 or any_negative(forecasts):
            self.seen_negative[0] = 1.0

    def end_round(self, is_sampled: bool) -> None:
        self.inner.end_round(is_sampled)

    def bounds(self) -> Vector | None:
        return self.referee.bounds_through(0, self.inner.bounds())

    def layout(self) -> list[int]:
        theirs = self.inner.layout()
        head = blend_layout(max(theirs) + 1)
        return [*head, *[SHARED] * (self.inner_start - len(head)), *theirs]


class Corrected(Forecaster):
    """Add an offset to a rule's forecast, where its recent errors prove predictable. O(K) a round.

    A ridge regression predicts the error from an intercept, the forecast itself, and its distance
    from the experts' mean. That correction is applied only as far as its own past record shows a
    gain beyond chance. AdaHedge then weighs the corrected forecast against the plain one, so
    without sleepers the regret is at most the rule's plus AdaHedge's.

    The offset never makes a forecast negative while all data so far is non-negative, and keeps a
    probability within [0, 1] under log loss.

    Args:
        experts: How many experts there are, or their names.
        rule: The spec of the rule to correct.
        memory: About how many blocks of the schedule the regression remembers.
        prior: The first weights, if that rule takes them.
        loss: The loss to lower.

    >>> biased = Corrected(2)
    >>> for level in range(1000):
    ...     biased.learn(biased.predict([level + 4, level + 6]), level)
    >>> round(biased.predict([1004, 1006]).value)
    1000
    """

    name = "corrected"
    guarantee = "Regret ≤ its rule's bound plus AdaHedge's on two forecasts; no sleepers."

    def __init__(
        self,
        experts: checks.Actions,
        rule: str | Spec = "mlpol",
        memory: float = 100,
        *,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring, spec = checks.action_names(experts), parse_loss(loss), pinned(parse(rule))
        referee = fresh_top_rule("adahedge", 2, scoring)
        state = CorrectedState(
            inner=build_blend(spec, names, scoring, prior),
            regression=fresh_regression(),
            evidence=fresh_evidence(),
            referee=referee,
            blocks=fresh_blocks(),
            seen_negative=cell(),
            loss=scoring.state(),
            keep=1.0 - 1.0 / checks.number("memory", memory, above=1, most=1e9),
            inner_start=WEIGHTS + len(names) + _PLAIN + referee.width(),
        )
        options = {"rule": spec, "memory": memory, "prior": prior, "loss": scoring.spec}
        super().__init__(names, state, scoring, **options)
