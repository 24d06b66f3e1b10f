"""Choosing among a wrapper's own candidate forecasts, as if they were experts."""

import math
from typing import Annotated, NamedTuple

from regretless.core.protocol import Cell, Role, Vector, cell
from regretless.core.specs import Spec
from regretless.experts.building import build_blend
from regretless.experts.protocol import Blend, Row
from regretless.losses.named import Loss


class TopRule(NamedTuple):
    """Its ticket is the candidates' forecasts, and then the ticket of the rule that weighs them."""

    blend: Annotated[Blend, Role.OWN_ACTIONS]
    gaps: Cell
    """How many of the real experts' forecasts were missing."""
    candidates: int

    def act(self, row: Row, ticket: Vector) -> None:
        self.blend.act(row.with_forecasts(ticket[: self.candidates]), ticket[self.candidates :])

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        self.blend.learn(
            ticket[self.candidates :], row.with_forecasts(ticket[: self.candidates]), outcome
        )
        for k in range(len(row.forecasts)):
            self.gaps[0] += math.isnan(row.forecasts[k])

    def end_round(self, is_sampled: bool) -> None:
        self.blend.end_round(is_sampled)

    def bounds_through(self, candidate: int, its_bounds: Vector | None) -> Vector | None:
        """Our regret to an expert is at most ours to a candidate plus the candidate's to it.

        Ours to the candidate is bounded over all rounds, not over those in which one expert was
        awake, so a sleeper voids this.
        """
        ours = self.blend.bounds()
        if ours is None or its_bounds is None or self.gaps[0]:
            return None
        return its_bounds + float(ours[candidate])

    def width(self) -> int:
        return self.candidates + len(self.blend.layout())


def fresh_top_rule(rule: str | Spec, candidates: int, loss: Loss) -> TopRule:
    names = [str(place) for place in range(candidates)]
    return TopRule(build_blend(rule, names, loss), cell(), candidates)
