"""Thompson's draws and probabilities where posteriors are narrow, lopsided or many."""

from collections import Counter

import numpy as np
import pytest
from scipy import integrate, stats

from regretless.bandits import LinearThompson, Thompson

POSTERIORS = [
    [(1, 1), (5e5, 5e5), (5.01e5, 5e5)],
    [(1, 1e6), (3, 1e6), (1, 2e5)],
    [(1e4, 1), (3e4, 2), (50, 1)],
    [(0.1, 0.1), (0.5, 0.5), (0.2, 3)],
    [(1e7, 1e8), (1e7 + 3e3, 1e8), (2, 30)],
    [(1.3, 1), (1, 2.5), (7, 9)],
]


def with_posteriors(posteriors):
    policy = Thompson(len(posteriors), prior=[0.1, 0.1], seed=1)
    policy.state.successes[:], policy.state.failures[:] = np.transpose(posteriors) - 0.1
    return policy


@pytest.mark.parametrize("posteriors", POSTERIORS)
@pytest.mark.slow
def test_probabilities_and_draws_agree_with_scipy(posteriors):
    policy, (a, b) = with_posteriors(posteriors), np.transpose(posteriors)
    picked = Counter(policy.act().arm for _ in range(40_000))
    levels = np.linspace(0, 1, 4001)
    for arm, chance in policy.probabilities().items():
        below = stats.beta.cdf(stats.beta.ppf(levels, a[arm], b[arm])[:, None], a, b)
        expected = integrate.trapezoid(np.delete(below, arm, axis=1).prod(axis=1), levels)
        assert chance == pytest.approx(expected, abs=3e-4)
        assert picked[arm] / 40_000 == pytest.approx(expected, abs=0.009)


@pytest.mark.parametrize("posterior", [(1, 1), (0.1, 7), (40, 1e5), (1e9, 3), (1e12, 1e12)])
def test_a_beta_beats_a_uniform_draw_as_often_as_its_mean(posterior):
    chance = with_posteriors([posterior, (1, 1)]).probabilities()[0]
    assert chance == pytest.approx(posterior[0] / sum(posterior), abs=1e-7)


@pytest.mark.slow
def test_many_arms_have_their_exact_chances():
    # The highest of Beta(a, 1) draws is each with probability a/Σa.
    shapes = np.linspace(1, 50, 500)
    chances = with_posteriors([(a, 1) for a in shapes]).probabilities()
    assert list(chances.values()) == pytest.approx(shapes / shapes.sum(), rel=1e-4)


def test_posteriors_with_no_spread_share_equally():
    policy = LinearThompson(2, 1, intercept=False, seed=1)
    assert policy.probabilities([0]) == pytest.approx({0: 0.5, 1: 0.5})
    assert {policy.act([0]).arm for _ in range(30)} == {0, 1}
