"""Intervals follow the row."""

import numpy as np
import polars as pl
import pytest

import regretless as rl
from tests.samples import daily_table, sample, with_horizons


def widths(result):
    return np.asarray(result.upper - result.lower)


def test_several_levels_are_nested_around_the_forecast():
    table = rl.combine(daily_table(200), "y", interval=[0.9, 0.5]).table[1:]
    ends = table.select("lower_90", "lower_50", "combined", "upper_50", "upper_90").to_numpy()
    assert (np.diff(ends) >= 0).all()
    for level in (50, 90):
        inside = table["y"].is_between(table[f"lower_{level}"], table[f"upper_{level}"])
        assert inside.mean() == pytest.approx(level / 100, abs=0.06)


def test_they_are_wider_at_rough_hours():
    forecasts, outcomes = sample(600)
    is_rough = np.arange(600) % 6 == 4
    outcomes += np.random.default_rng(1).normal(size=600) * np.where(is_rough, 6, 1)
    width = widths(rl.combine(forecasts, outcomes, rule="mean", block=6, interval=0.9))
    assert width[is_rough][20:].mean() > 2 * width[~is_rough][100:].mean()


def test_they_are_wider_at_far_horizons():
    jumps = np.random.default_rng(2).normal(0, 30, 80)
    table = with_horizons(daily_table(80).with_columns(pl.col(*"yabcd") + jumps))
    noise = np.random.default_rng(1).normal(size=table.height) * table["lead"].to_numpy() ** 2
    table = table.with_columns(pl.col(*"abcd") + noise)
    width = widths(rl.combine(table, "y", time="day", issued="made", horizon="lead", interval=0.9))
    near, _, far = width.reshape(3, -1)[:, 20:].mean(axis=1)
    assert far > 2 * near


def test_they_are_wider_when_the_models_disagree():
    forecasts, outcomes = sample()
    usual = widths(rl.combine(forecasts, outcomes, interval=0.9))[-1]
    forecasts[-1] += [-4, -2, 2, 4]
    assert widths(rl.combine(forecasts, outcomes, interval=0.9))[-1] > 1.3 * usual


@pytest.mark.slow
def test_they_cover_at_each_time_of_day(real_data):
    path = real_data / "forecasts" / "vic_elec_2014.csv"
    result = rl.combine(path, "y", block=48, interval=0.9)
    inside = result.table["y"].is_between(result.lower, result.upper).cast(float).to_numpy()
    coverage = np.nanmean(inside.reshape(-1, 48), axis=0)
    assert 0.84 <= coverage.min() <= coverage.max() <= 0.96
