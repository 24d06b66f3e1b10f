"""Stacking: a rule that combines the forecasts of other rules."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless.core import checks
from regretless.core.errors import InputError
from regretless.core.protocol import SHARED, Cell, Setting, Vector, cell
from regretless.core.specs import Spec, parse
from regretless.experts.building import build_blend, takes_prior
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Blend, Row, blend_layout
from regretless.losses.named import parse_loss
from regretless.meta.recipes import pinned
from regretless.meta.top_rule import TopRule, fresh_top_rule

MOST_CANDIDATES = 16


class Pair(NamedTuple):
    """Two candidates, or pairs of them, side by side: compiled code cannot loop over types."""

    left: Any
    right: Any
    split: int
    """Where the right one's ticket starts."""

    def act(self, row: Row, ticket: Vector) -> None:
        self.left.act(row, ticket[: self.split])
        self.right.act(row, ticket[self.split :])

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        self.left.learn(ticket[: self.split], row, outcome)
        self.right.learn(ticket[self.split :], row, outcome)

    def end_round(self, is_sampled: bool) -> None:
        self.left.end_round(is_sampled)
        self.right.end_round(is_sampled)

    def layout(self) -> list[int]:
        return [*self.left.layout(), *self.right.layout()]


class StackState(NamedTuple):
    """Its ticket: the usual start, the top rule's ticket, and each candidate's."""

    candidates: Any
    referee: TopRule
    lessons: Cell
    starts: Setting
    """Where each candidate's ticket starts."""
    ignores_prior: Setting
    """1 for such a candidate, which is left out until the first outcome."""

    def act(self, row: Row, ticket: Vector) -> None:
        head, first, count = WEIGHTS + len(row.forecasts), int(self.starts[0]), len(self.starts)
        self.candidates.act(row, ticket[first:])
        for c in range(count):
            sits_out = self.ignores_prior[c] and not self.lessons[0]
            ticket[head + c] = math.nan if sits_out else ticket[int(self.starts[c]) + VALUE]
        self.referee.act(row, ticket[head:first])
        chosen = ticket[head + count : first]
        ticket[VALUE], ticket[OFFSET] = chosen[VALUE], chosen[OFFSET]
        for k in range(WEIGHTS, head):
            ticket[k] = 0.0
        for c in range(count):
            theirs = ticket[int(self.starts[c]) :]
            for k in range(OFFSET, head):
                ticket[k] += chosen[WEIGHTS + c] * theirs[k]

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        first = int(self.starts[0])
        self.candidates.learn(ticket[first:], row, outcome)
        self.referee.learn(ticket[WEIGHTS + len(row.forecasts) : first], row, outcome)
        self.lessons[0] += 1.0

    def end_round(self, is_sampled: bool) -> None:
        self.candidates.end_round(is_sampled)
        self.referee.end_round(is_sampled)

    def bounds(self) -> Vector | None:
        routes = [
            self.referee.bounds_through(place, candidate.bounds())
            for place, candidate in enumerate(_unpaired(self.candidates))
            if not self.ignores_prior[place]
        ]
        proven = [route for route in routes if route is not None]
        return np.min(proven, axis=0) if proven else None

    def layout(self) -> list[int]:
        theirs = self.candidates.layout()
        return [*blend_layout(max(theirs) + 1), *[SHARED] * self.referee.width(), *theirs]


class Stack(Forecaster):
    """Run several rules on the same experts, and combine their forecasts with one more.

    The weights that it reports are each expert's share through all candidates. Without sleepers,
    its regret is at most that of any candidate plus the top rule's regret to that candidate.

    Args:
        experts: How many experts there are, or their names.
        candidates: The specs of the rules to run.
        rule: The spec of the rule that combines them.
        prior: The first weights, for each candidate that takes them.
        loss: The loss of every rule.

    >>> stack = Stack(3, ["mlpol", "median"])
    >>> round(stack.predict([1, 2, 9]).value, 9)
    3.0
    """

    name = "stack"
    guarantee = "Regret ≤ its best candidate's bound plus the top rule's; no sleepers."

    def __init__(
        self,
        experts: checks.Actions,
        candidates: Sequence[str | Spec] = ("mlpol", "adahedge"),
        rule: str | Spec = "adahedge",
        *,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        if not isinstance(candidates, list | tuple) or not 0 < len(candidates) <= MOST_CANDIDATES:
            raise InputError(
                f"stack takes a list of 1 to {MOST_CANDIDATES} rules, as in stack([mlpol, median])."
            )
        specs, top = [pinned(parse(spec)) for spec in candidates], pinned(parse(rule))
        ignores_prior = [prior is not None and not takes_prior(spec) for spec in specs]
        if all(ignores_prior):
            raise InputError("No rule in this stack takes a prior.")
        blends = [
            build_blend(spec, names, scoring, None if out else prior)
            for spec, out in zip(specs, ignores_prior, strict=True)
        ]
        referee = fresh_top_rule(top, len(blends), scoring)
        widths = [WEIGHTS + len(names) + referee.width(), *(len(b.layout()) for b in blends[:-1])]
        starts = np.cumsum(widths, dtype=np.float64)
        state = StackState(
            _paired(blends), referee, cell(), starts, np.array(ignores_prior, np.float64)
        )
        options = {"candidates": specs, "rule": top, "prior": prior, "loss": scoring.spec}
        super().__init__(names, state, scoring, **options)


def _paired(blends: Sequence[Blend]) -> Any:
    if len(blends) == 1:
        return blends[0]
    left = _paired(blends[: len(blends) // 2])
    return Pair(left, _paired(blends[len(blends) // 2 :]), len(left.layout()))


def _unpaired(node: Any) -> Iterator[Blend]:
    if isinstance(node, Pair):
        yield from _unpaired(node.left)
        yield from _unpaired(node.right)
    else:
        yield node
