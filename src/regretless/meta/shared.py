"""One learner for all the series of a panel."""

from typing import Annotated, NamedTuple

from regretless.core import checks
from regretless.core.protocol import ALL_SERIES, Vector
from regretless.core.specs import Spec, parse
from regretless.experts.building import build_blend
from regretless.experts.forecaster import Forecaster
from regretless.experts.protocol import Blend, Row
from regretless.losses.named import parse_loss
from regretless.meta.recipes import pinned


class SharedState(NamedTuple):
    inner: Annotated[Blend, ALL_SERIES]

    @property
    def learns_by_series(self) -> bool:
        return True

    def act(self, row: Row, ticket: Vector) -> None:
        self.inner.act(row, ticket)

    def learn(self, ticket: Vector, row: Row, outcome: float) -> None:
        if row.is_sampled:
            self.inner.learn(ticket, row, outcome)

    def end_round(self, is_sampled: bool) -> None:
        if is_sampled:
            self.inner.end_round(True)

    def bounds(self) -> None:
        return None

    def layout(self) -> list[int]:
        return self.inner.layout()


class Shared(Forecaster):
    """Let all the series, horizons and quantile levels of a panel teach one rule.

    It forecasts every row, and learns from a sample of up to 1,000 series. Put it inside
    `Screened`, which tells `Cautious` each series' unit, so that large series do not dominate.

    Args:
        experts: How many experts there are, or their names.
        rule: The spec of the rule to share.
        prior: The first weights, if that rule takes them.
        loss: The loss to lower.

    >>> import regretless as rl
    >>> table = {"shop": ["old", "old", "new"], "day": [1, 2, 2], "y": [5, 5, None]}
    >>> table |= {"good": [5, 5, 7], "bad": [9, 9, 9]}
    >>> rl.combine(table, "y", series="shop", time="day", rule="shared(mlpol)").forecast[-1]
    7.0
    """

    name = "shared"
    guarantee = "None proven."

    def __init__(
        self,
        experts: checks.Actions,
        rule: str | Spec = "cautious",
        *,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring, spec = checks.action_names(experts), parse_loss(loss), pinned(parse(rule))
        state = SharedState(build_blend(spec, names, scoring, prior))
        super().__init__(names, state, scoring, rule=spec, prior=prior, loss=scoring.spec)
