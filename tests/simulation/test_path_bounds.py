"""Hypothesis searches for losses that break a bound that should hold on every path."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from regretless import experts, meta
from regretless.simulation import simulate
from regretless.simulation.theorems.combining import adahedge_bound

pytestmark = pytest.mark.slow

RATES = st.floats(0.01, 20)


@st.composite
def tables(draw):
    """A few rows, each held for a while, and all of it repeated: long runs and alternations."""
    shape = (draw(st.integers(1, 8)), draw(st.integers(2, 5)))
    rows = draw(arrays(float, shape, elements=st.sampled_from([0.0, 1.0]) | st.floats(0, 1)))
    held = np.repeat(rows, draw(st.sampled_from([1, 4, 50])), axis=0)
    return np.tile(held, (draw(st.sampled_from([1, 3, 100])), 1))


def keeps(weights, losses, bound):
    regret = np.nancumsum(np.nansum(weights * losses, axis=1, keepdims=True) - losses, axis=0)
    return np.max(regret.max(axis=1) - bound) <= 1e-7


def root(losses):
    return np.sqrt(np.arange(1, len(losses) + 1) * math.log(losses.shape[1]))


@given(tables())
def test_the_leaders_lemma(losses):
    leaders = experts.FollowTheLeader(losses.shape[1]).replay(np.vstack([losses, losses[:1]]))
    assert keeps(
        leaders[:-1], losses, np.cumsum(np.sum(-np.diff(leaders, axis=0) * losses, axis=1))
    )


@given(st.lists(st.integers(0, 3), min_size=1))
def test_any_deterministic_learner_is_defeated(choices):
    class Scripted:
        rounds = 0

        def act(self):
            return choices[self.rounds]

        def learn(self, losses):
            self.rounds += 1

    result = simulate("adversary(4)", Scripted, rounds=len(choices), runs=1)
    assert result[0].regret.mean >= 0.75 * len(choices)


@given(tables(), RATES)
def test_hedge_on_small_losses(losses, rate):
    weights = experts.Hedge(losses.shape[1], rate).replay(losses)
    squares = np.cumsum(np.sum(weights * losses**2, axis=1))
    assert keeps(weights, losses, math.log(losses.shape[1]) / rate + rate * squares)


@given(tables())
def test_hedge_with_a_horizon(losses):
    weights = experts.Hedge(losses.shape[1], horizon=len(losses)).replay(losses)
    assert keeps(weights, losses, 2 * root(losses)[-1])


@given(tables())
def test_hedge_at_the_sharper_rate(losses):
    bound = math.sqrt(2) * root(losses)[-1]
    assert keeps(experts.Hedge(losses.shape[1], bound / len(losses)).replay(losses), losses, bound)


@given(tables())
def test_the_doubling_trick(losses):
    assert keeps(meta.Doubling(losses.shape[1], "hedge").replay(losses), losses, 7 * root(losses))


@given(tables())
def test_the_decreasing_rate(losses):
    rates = root(losses) / np.arange(1, len(losses) + 1)
    bound = root(losses) + np.cumsum(rates) / 8
    assert (bound <= 1.25 * root(losses)).all()
    assert keeps(experts.Hedge(losses.shape[1]).replay(losses), losses, bound)


@given(tables(), st.floats(1e-3, 1e3))
def test_adahedge_in_any_unit(losses, unit):
    weights = experts.AdaHedge(losses.shape[1]).replay(unit * losses)
    assert keeps(weights, losses, adahedge_bound(losses))


@given(tables(), RATES, st.floats(0.001, 0.5))
def test_fixed_share_against_the_best_of_each_round(losses, rate, share):
    actions, rounds = losses.shape[1], len(losses)
    weights = experts.FixedShare(actions, rate, share).replay(losses)
    switches = np.count_nonzero(np.diff(losses.argmin(axis=1)))
    surprise = math.log(actions) + switches * math.log(actions / share)
    surprise -= (rounds - 1 - switches) * math.log1p(-share)
    assert (
        np.sum(weights * losses) - losses.min(axis=1).sum() <= surprise / rate + rate * rounds / 8
    )


@given(tables(), RATES, st.integers(0, 99))
def test_hedge_with_sleepers(losses, rate, seed):
    losses[:, 1:][np.random.default_rng(seed).random(losses[:, 1:].shape) < 0.5] = math.nan
    bound = math.log(losses.shape[1]) / rate + rate * np.arange(1, len(losses) + 1) / 8
    assert keeps(experts.Hedge(losses.shape[1], rate).replay(losses), losses, bound)
