"""Regret against other libraries' figures, and against each policy's own bound."""

import json
import math

import numpy as np
import pytest

from benchmarks import contextual_rewards
from regretless import bandits

pytestmark = pytest.mark.slow


def pseudo_regret(policy, means, rounds, rng):
    means, total = list(means), 0.0
    for luck in rng.random(rounds).tolist():
        choice = policy.act()
        policy.learn(choice, reward=1 if luck < means[choice.arm] else 0)
        total += means[choice.arm]
    return rounds * max(means) - total


@pytest.mark.parametrize("problem", ["garivier_cappe", "two_arm"])
@pytest.mark.parametrize(
    ("maker", "peer"),
    [(bandits.UCB, "river:ucb"), (bandits.KLUCB, "smpy:klucb"), (bandits.Thompson, "river:ts")],
)
def test_regret_agrees_with_other_libraries(real_data, problem, maker, peer):
    reference = json.loads((real_data / "reference/bandit_regret.json").read_text())["stochastic"]
    found = reference["problems"][problem]
    theirs, ours = next(row for row in found["results"] if row["policy"] == peer), []
    for run in range(theirs["runs"]):
        rng = np.random.default_rng(1000 + run)
        means = rng.permutation(found["means"]).tolist()
        ours.append(pseudo_regret(maker(len(means), seed=run), means, reference["T"], rng))
    error = math.hypot(theirs["se"], np.std(ours, ddof=1) / math.sqrt(len(ours)))
    assert abs(np.mean(ours) - theirs["mean"]) < 3 * error


@pytest.mark.parametrize(
    ("maker", "options"),
    [
        (bandits.UCB, {}),
        (bandits.ExploreThenCommit, {"pulls": 30}),
        (bandits.EpsilonGreedy, {}),
        (bandits.EpsilonGreedy, {"gap": 0.6}),
        (bandits.Exp3, {}),
        (bandits.Exp3IX, {}),
        (bandits.Exp3IX, {"horizon": 20_000}),
        (bandits.Exp3P, {"horizon": 20_000}),
        (bandits.TsallisINF, {}),
    ],
)
def test_it_keeps_a_bound_that_uniform_play_breaks(maker, options):
    means, rng = [0.2, 0.8, 0.2], np.random.default_rng(0)
    runs = [pseudo_regret(maker(3, seed=run, **options), means, 20_000, rng) for run in range(5)]
    assert np.mean(runs) <= maker(3, **options).bound(20_000, [0.6, 0, 0.6]).value < 20_000 * 0.4


def test_bounds_have_their_textbook_values():
    gaps = [0, 0.5]
    assert bandits.UCB(2).bound(100, gaps).value == pytest.approx(75.8277, abs=1e-4)
    assert bandits.Exp3(2, horizon=100).bound(100).value == pytest.approx(23.5482, abs=1e-4)
    assert bandits.ExploreThenCommit(2, 4).bound(100, gaps).value == pytest.approx(2 + 46 / math.e)


def test_there_is_no_bound_outside_its_assumptions():
    assert "independent" in bandits.UCB(2).bound(100).reason
    assert "horizon" in bandits.Exp3P(2, horizon=99).bound(100).reason
    assert bandits.Thompson(2).bound(100, [0, 0.1]).value is None


@pytest.mark.parametrize(
    ("plain", "forgetful"),
    [(bandits.UCB, bandits.DiscountedUCB), (bandits.Thompson, bandits.DiscountedThompson)],
)
def test_discounting_follows_a_switch(plain, forgetful):
    def regret_after_switch(policy):
        rng = np.random.default_rng(0)
        pseudo_regret(policy, [0.6, 0.1], 20_000, rng)
        return pseudo_regret(policy, [0.6, 0.9], 2000, rng)

    assert regret_after_switch(forgetful(2, 0.995, seed=1)) < regret_after_switch(plain(2, seed=1))


@pytest.mark.parametrize("maker", contextual_rewards.POLICIES)
def test_contextual_policies_learn_the_digits(maker):
    table = contextual_rewards.digits()
    assert (
        np.mean([contextual_rewards.mean_reward(maker, *table, seed) for seed in range(5)]) > 0.86
    )
