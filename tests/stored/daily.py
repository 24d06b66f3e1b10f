"""Daily runs, on tables that draw on no random stream."""

from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

import regretless as rl
from tests.samples import with_horizons
from tests.stored.learners import numbers

_FIRST_DAY = date(2024, 1, 1)


class Run(NamedTuple):
    table: pl.DataFrame
    options: dict

    def until(self, days):
        """The table as it was that morning, when the latest outcomes were still to come."""
        today = _FIRST_DAY + timedelta(days)
        table = self.table.filter(pl.col(self.options.get("issued", "day")) < today)
        return table.with_columns(y=pl.when(pl.col("day") < today - timedelta(1)).then("y"))

    def start(self, state):
        for days in (16, 24):
            rl.combine(self.until(days), "y", state=state, **self.options)

    def carry_on(self, state):
        result = rl.combine(self.table, state=state)
        issued = result.table.select("^(combined|lower.*|upper.*)$").to_dict(as_series=False)
        facts = result.to_dict()
        return issued | {key: facts[key] for key in ("mean_loss", "regret", "bound", "weights")}


def _series(first, size):
    rows = [
        (
            _FIRST_DAY + timedelta(day),
            *(size * (1 + numbers(day + size))),
            size * (1.1 + numbers(day + size)[:2].mean()),
        )
        for day in range(first, 32)
    ]
    return pl.DataFrame(rows, ["day", "a", "b", "c", "y"], orient="row")


def _panel():
    """Two series of unlike size, and an expert who takes Sundays off."""
    shops = [
        _series(0, 1).with_columns(shop=pl.lit("north")),
        _series(2, 10).with_columns(shop=pl.lit("süd")),
    ]
    return pl.concat(shops).with_columns(c=pl.when(pl.col("day").dt.weekday() < 7).then("c"))


RUNS = {
    "plain": Run(_series(0, 1), {}),
    "intervals": Run(_panel(), {"series": "shop", "interval": 0.8, "delay": 2, "rule": "mlpol"}),
    "shared": Run(
        _panel().with_columns(weekday=pl.col("day").dt.weekday()),
        {"series": "shop", "context": "weekday", "interval": [0.5, 0.8]},
    ),
    "pooled": Run(
        with_horizons(_panel(), 2),
        {
            "series": "shop",
            "pool": True,
            "time": "day",
            "issued": "made",
            "horizon": "lead",
            "rule": "mlpol",
        },
    ),
}
