"""Combining forecasts one round at a time."""

from collections.abc import Sequence

from regretless.core import checks
from regretless.core.specs import parse
from regretless.experts.building import build_blend, check_context
from regretless.experts.forecaster import Forecaster
from regretless.forecast.options import DEFAULT_RULE
from regretless.losses.named import parse_loss
from regretless.meta.recipes import pinned


class Combiner(Forecaster):
    """Combine the forecasts of named experts as they arrive, and learn outcomes in any order.

    Args:
        experts: The experts' names, or how many there are.
        rule: A spec, such as `"auto"`, `"mlpol"` or `"hedge(rate=0.1)"`.
        loss: `"square"`, `"absolute"`, `"percentage"`, `"pinball(0.9)"` or `"log"`.
        prior: The first weights, by name or in order.
        context: The names of other values, known in advance, on which the weights may depend.

    >>> combiner = Combiner(["gam", "gbm"], rule="mlpol")
    >>> forecast = combiner.predict({"gam": 51.0, "gbm": 49.5})
    >>> forecast.value
    50.25
    >>> combiner.learn(forecast, 49.6)
    >>> combiner.predict([51.0, 49.5]).weights
    {'gam': 0.0, 'gbm': 1.0}
    """

    name = "combiner"

    def __init__(
        self,
        experts: checks.Actions,
        rule: str = DEFAULT_RULE,
        *,
        loss: str = "square",
        prior: checks.Prior = None,
        context: Sequence[str] = (),
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        columns = list(checks.action_names(context, "context columns")) if context else []
        spec = pinned(parse(rule), context=len(columns))
        blend = build_blend(spec, names, scoring, prior)
        check_context(blend, len(columns), rule)
        named = {"context": columns} if columns else {}
        super().__init__(names, blend, scoring, rule=spec, loss=scoring.spec, prior=prior, **named)
        self._context_names = columns
