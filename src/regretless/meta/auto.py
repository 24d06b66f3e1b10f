"""The default rule for combining forecasts."""

from regretless.core import checks
from regretless.experts.building import build_blend
from regretless.experts.context import MOST_COLUMNS
from regretless.experts.forecaster import Forecaster
from regretless.losses.named import parse_loss
from regretless.meta.recipes import LATEST, recipe_spec


class Auto(Forecaster):
    """Combine forecasts with no tuning, under any loss, in any units.

    It sets wild values aside (`Screened`), and mixes three forecasts: the mean, `Cautious` weights
    that all series share, and a trimmed mean with `InverseError` weights. With a context,
    `ByContext` competes with that mix. It then removes the error that the series' recent past
    predicts (`Debiased`).

    Its accuracy is measured, not proven. `mlpol` has a regret bound, and so has `auto(recipe=1)`.

    Args:
        experts: How many experts there are, or their names.
        recipe: Which version to run. The default may improve between releases; a saved state
            keeps the one that it started with.
        context: How many columns a context has. `combine` and `Combiner` fill this in.
        prior: The first weights.
        loss: The loss to lower.

    >>> auto = Auto(["gam", "gbm"], prior=[3, 1])
    >>> round(auto.predict([8, 12]).value, 9)
    9.0
    """

    name = "auto"
    guarantee = "None proven: use mlpol, or auto(recipe=1), for a regret bound."

    def __init__(
        self,
        experts: checks.Actions,
        *,
        recipe: int = LATEST,
        context: int = 0,
        prior: checks.Prior = None,
        loss: str = "square",
    ) -> None:
        names, scoring = checks.action_names(experts), parse_loss(loss)
        recipe = checks.whole_number("recipe", recipe, least=1, most=LATEST)
        width = checks.whole_number("The number of context columns", context, most=MOST_COLUMNS)
        blend = build_blend(recipe_spec(recipe, width), names, scoring, prior)
        options = {"recipe": recipe, "context": context}
        super().__init__(names, blend, scoring, **options, prior=prior, loss=scoring.spec)
