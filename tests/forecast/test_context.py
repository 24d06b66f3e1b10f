import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import regretless as rl
from tests.samples import daily_table


def week(days=300, seed=0):
    """One model is right on weekdays, and the other at weekends."""
    rng, table = np.random.default_rng(seed), daily_table(days, seed=seed, level=100)
    # Outcomes jump about, so that no correction from the past can do the context's work.
    table = table.with_columns(y=pl.col("y") + rng.normal(0, 30, days))
    is_weekend = (table["day"].dt.weekday() > 5).to_numpy()
    right, wrong = (table["y"] + rng.normal(0, size, days) for size in (1, 8))
    return table.select(
        "day",
        "y",
        weekdays=np.where(is_weekend, wrong, right),
        weekends=np.where(is_weekend, right, wrong),
        name=pl.col("day").dt.strftime("%A"),
        number=pl.col("day").dt.weekday(),
        is_weekend=is_weekend,
        right=right,
    )


def rmse(forecasts, table):
    return ((forecasts - table["y"])[100:] ** 2).mean() ** 0.5


@pytest.mark.parametrize("context", ["name", "number", "is_weekend"])
@pytest.mark.parametrize("seed", range(2))
def test_it_learns_which_model_is_right_when(context, seed):
    table = week(seed=seed)
    result = rl.combine(table, "y", experts=["weekdays", "weekends"], context=context)
    assert rmse(result.forecast, table) < 1.1 * rmse(table["right"], table)


@pytest.mark.parametrize("seed", range(2))
def test_a_useless_context_costs_little(seed):
    table, noise = daily_table(400, seed=seed), np.random.default_rng(9).integers(0, 7, 400)
    useless = rl.combine(table.with_columns(noise=noise), "y", context="noise").forecast
    assert rmse(useless, table) < 1.005 * rmse(rl.combine(table, "y").forecast, table)


def test_a_combiner_gives_the_backtest():
    table, experts = week(40), ["weekdays", "weekends"]
    combiner, values = rl.Combiner(experts, context=["name"]), []
    for *row, name, outcome in table.select(*experts, "name", "y").rows():
        values.append(combiner.predict(row, context=[name]))
        combiner.learn(values[-1], outcome)
    backtest = rl.combine(table, "y", experts=experts, context="name").forecast
    assert_allclose([forecast.value for forecast in values], backtest, rtol=1e-12)


def test_a_rule_that_reads_no_context_says_so():
    with pytest.raises(rl.InputError, match="context"):
        rl.combine(week(9), "y", experts=["weekdays", "weekends"], context="name", rule="mlpol")
