"""Our own normal and Gamma draws, against SciPy's distribution functions."""

import math

import numpy as np
import pytest
from scipy import stats

from regretless.bandits.numerics.sampling import fill_with_gammas, fill_with_normals
from regretless.core.compiling import driver

pytestmark = pytest.mark.slow


@driver
def fill_rows(rows, shapes, rng):
    for t in range(len(rows)):
        if len(shapes):
            fill_with_gammas(rows[t], shapes, rng)
        else:
            fill_with_normals(rows[t], rng)


def drawn(rows, columns, shapes=()):
    draws = np.empty((rows, columns))
    fill_rows(draws, np.array(shapes, float), np.random.default_rng(0))
    return draws


def assert_uniform_and_independent(levels):
    for column in levels.T:
        assert stats.kstest(column, "uniform").pvalue > 0.001
    correlations = np.corrcoef(np.hstack([levels, abs(levels - 0.5)]).T)
    np.fill_diagonal(correlations, 0)
    assert abs(correlations).max() < 4.5 / math.sqrt(len(levels))


def test_normal_draws_have_their_law_far_into_the_tails():
    draws = drawn(400_000, 20)
    assert_uniform_and_independent(stats.norm.cdf(draws[:100_000, :4]))
    edges = np.array([-np.inf, *np.linspace(-4.4, 4.4, 45), np.inf])
    expected = np.diff(stats.norm.cdf(edges)) * draws.size
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 0.001


def test_gamma_draws_have_their_law_and_are_independent():
    shapes = [1.0, 1.0, 0.3, 0.8, math.nan, 2.5, 1e6]
    draws, known = drawn(300_000, len(shapes), shapes), ~np.isnan(shapes)
    assert np.isnan(draws[:, ~known]).all()
    assert_uniform_and_independent(stats.gamma.cdf(draws, shapes)[:, known])
