"""The handle on a learner that turns the experts' forecasts into one, a round at a time."""

import functools
import math
import operator
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regretless.core import checks
from regretless.core.compiling import Held, by_reference, step
from regretless.core.errors import InputError, listed, quoted
from regretless.core.handle import Learner
from regretless.experts.context import context_value
from regretless.experts.protocol import OFFSET, VALUE, WEIGHTS, Blend, Row, context_width
from regretless.losses.kernels import refuses_forecast, refuses_outcome
from regretless.losses.named import Loss

_REFUSED = math.inf


class _Steps(Held):
    @step
    def predict(self) -> float:
        blend, loss_kind, forecasts, ticket, context = self.contents
        for forecast in forecasts:
            if refuses_forecast(loss_kind, forecast):
                return _REFUSED
        learner = by_reference(blend)
        learner.end_round(True)
        learner.act(Row(forecasts, context, 0, True, 1.0), ticket)
        return float(ticket[VALUE])

    @step
    def learn(self, outcome: float) -> bool:
        blend, loss_kind, forecasts, ticket, context = self.contents
        if math.isnan(outcome) or refuses_outcome(loss_kind, outcome):
            return False
        if not math.isnan(ticket[VALUE]):
            by_reference(blend).learn(ticket, Row(forecasts, context, 0, True, 1.0), outcome)
        return True


class Forecast:
    """A combined forecast, to be handed back with its outcome.

    Attributes:
        value: The forecast; NaN if no expert gave one.
        id: The id under which it waits, or None.

    >>> import regretless as rl
    >>> rl.Combiner(["gam", "gbm"], rule="mlpol").predict([51.0, 49.0])
    Forecast(value=50.0, weights={'gam': 0.5, 'gbm': 0.5})
    """

    __slots__ = ("_learned", "_maker", "_record", "id", "value")

    def __init__(
        self, value: float, id: str | int | None, record: bytes, maker: tuple[Any, ...]
    ) -> None:
        self.value = value
        self.id = id
        self._record = record
        self._maker = maker
        self._learned = False

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each expert in this forecast."""
        names = self._maker[0]
        return dict(zip(names, self._ticket()[WEIGHTS:], strict=False))

    @property
    def offset(self) -> float:
        """What was added to the weighted sum; 0 for a rule that only weighs."""
        return self._ticket()[OFFSET]

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"Forecast(value={self.value!r}, weights={self.weights!r})"

    def _ticket(self) -> list[float]:
        return list(np.frombuffer(self._record)[len(self._maker[0]) :].tolist())


class Forecaster(Learner[Blend]):
    """Sees the experts' forecasts, issues its own, and learns the outcome at any later time.

    Attributes:
        experts: The experts' names.
    """

    def __init__(self, names: Sequence[str], blend: Blend, loss: Loss, /, **options: Any) -> None:
        self.experts = tuple(names)
        if options.get("prior") is not None:
            options["prior"] = checks.per_action("The prior", options["prior"], names)
        super().__init__(names, blend, options)
        self._loss = loss
        self._maker = (self.experts, self.name, self._options)
        self._waiting: dict[str | int, Forecast] = {}
        # One round's forecasts, ticket and context. Plain bytes are the cheapest way in and out.
        self._record = np.zeros(len(names) + len(blend.layout()) + context_width(blend))
        self._bytes = self._record.data.cast("B")
        self._pack = functools.partial(struct.Struct(f"{len(names)}d").pack_into, self._bytes, 0)
        self._in_order = operator.itemgetter(*names)
        forecasts, ticket, self._context = np.split(
            self._record, np.cumsum([len(names), len(blend.layout())])
        )
        self._context_names = [str(column) for column in range(len(self._context))]
        self._reads_context = len(self._context) > 0
        self._steps = _Steps(self.state, loss.kind, forecasts, ticket, self._context)

    def predict(
        self,
        forecasts: Mapping[str, float | None] | ArrayLike,
        id: str | int | None = None,
        *,
        context: Mapping[str, Any] | Sequence[Any] | None = None,
    ) -> Forecast:
        """Combine the experts' forecasts, given by name or in order.

        An expert that is left out, None or NaN is asleep. A forecast with an `id` waits in the
        saved state until it is learned, and asking for it again returns it unchanged. A rule
        that reads a context takes it by name or in order, with None for a missing value.
        """
        given: Any = forecasts
        try:
            if type(given) is dict and len(given) == len(self.experts):
                self._pack(*self._in_order(given))
            elif type(given) is list or type(given) is tuple:
                self._pack(*given)
            elif type(given) is np.ndarray:
                self._pack(*given.tolist())
            else:
                raise TypeError
        except (KeyError, TypeError, OverflowError, struct.error):
            self._pack(*checks.per_action("The forecasts", given, self.experts))
        if self._reads_context or context is not None:
            self._read_context(context)
        value = self._steps.predict()
        if value == _REFUSED:
            raise self._refusal()
        forecast = Forecast(value, id, self._bytes.tobytes(), self._maker)
        return forecast if id is None else self._keep(id, forecast)

    def learn(self, forecast: Forecast | str | int, outcome: float) -> None:
        """Take the outcome of a forecast, or of the one that waits under this id. Once only."""
        if type(forecast) is not Forecast or forecast.id is not None:
            forecast = self._find(forecast)
        if forecast._maker is not self._maker and forecast._maker != self._maker:
            raise InputError("That forecast was made with other experts or another rule.")
        if forecast._learned:
            raise InputError("That forecast has been learned already.")
        if type(outcome) is not float:
            outcome = _as_outcome(outcome)
        self._bytes[:] = forecast._record
        if not self._steps.learn(outcome):
            problem = "it is missing" if math.isnan(outcome) else self._loss.objection(outcome)
            raise InputError(f"Cannot learn the outcome: {problem}.")
        forecast._learned = True
        if forecast.id is not None:
            del self._waiting[forecast.id]

    @property
    def waiting(self) -> list[str | int]:
        """The ids of the forecasts that have no outcome yet, oldest first."""
        return list(self._waiting)

    def discard(self, id: str | int) -> None:
        """Drop a waiting forecast whose outcome will never come."""
        self._find(id)
        del self._waiting[id]

    def _read_context(self, context: Any) -> None:
        names = self._context_names
        if isinstance(context, Mapping) and context.keys() <= set(names):
            context = [context.get(name) for name in names]
        if not isinstance(context, list | tuple | np.ndarray) or len(context) != len(names):
            wanted = f"a value for each of {listed(names)}" if names else "left out for this rule"
            raise InputError(f"The context must be {wanted}, not {quoted(context)}.")
        self._context[:] = [context_value(value) for value in context]

    def _refusal(self) -> InputError:
        name, value = next(
            (name, value)
            for name, value in zip(self.experts, self._record.tolist(), strict=False)
            if refuses_forecast(self._loss.kind, value)
        )
        return InputError(f"The forecast of {quoted(name)}: {self._loss.objection(value)}.")

    def _keep(self, id: object, forecast: Forecast) -> Forecast:
        if not isinstance(id, str | int):
            raise InputError(f"An id must be text or a whole number, not {quoted(id)}.")
        kept = self._waiting.setdefault(id, forecast)
        before, now = (np.frombuffer(f._record)[: len(self.experts)] for f in (kept, forecast))
        if kept is not forecast and not np.array_equal(before, now, equal_nan=True):
            raise InputError(f"The id {quoted(id)} already waits, with other forecasts.")
        return kept

    def _find(self, forecast: object) -> Forecast:
        id = forecast.id if isinstance(forecast, Forecast) else forecast
        if not isinstance(id, str | int) or id not in self._waiting:
            raise InputError(
                f"No forecast waits under the id {quoted(id)}: "
                "it was never made, or has been learned already."
            )
        return self._waiting[id]

    def _extras(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        records = np.frombuffer(b"".join(f._record for f in self._waiting.values()))
        return {"waiting": self.waiting}, {"waiting": records.reshape(-1, len(self._record))}

    def _resume_extras(self, extras: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        records = arrays["waiting"].reshape(len(extras["waiting"]), len(self._record))
        for id, record in zip(extras["waiting"], records, strict=True):
            value = float(record[len(self.experts) + VALUE])
            self._waiting[id] = Forecast(value, id, record.tobytes(), self._maker)


def _as_outcome(outcome: object) -> float:
    value = checks.floats("The outcome", outcome)
    if value.ndim:
        raise InputError(f"The outcome must be one number, not {quoted(outcome)}.")
    return float(value)
