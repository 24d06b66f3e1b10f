import numpy as np
import pytest

import regretless as rl
from regretless import InputError
from tests.offpolicy.test_evaluation import logged

MEANS = [0.3, 0.7]


@pytest.mark.parametrize("learner", ["Thompson", "Exp3"])
@pytest.mark.slow
def test_a_replay_earns_what_the_learner_earns_live_though_the_log_favours_the_worse_arm(learner):
    rng, live = np.random.default_rng(0), []
    for seed in range(40):
        policy = getattr(rl.bandits, learner)(2, seed=seed)
        for _ in range(100):
            choice = policy.act()
            policy.learn(choice, reward=float(rng.random() < MEANS[choice.arm]))
            live.append(MEANS[choice.arm])
    replays = [
        rl.evaluate(logged(rng, MEANS, [0.9, 0.1], 1000), learner, seed=seed) for seed in range(40)
    ]
    for name in ("ips", "dr"):
        replayed = np.mean([result.estimates[name].value for result in replays])
        assert replayed == pytest.approx(np.mean(live), abs=0.025)
    assert any("of the 1,000 decisions" in warning for warning in replays[0].warnings)


def test_a_replay_takes_the_logs_range():
    log = logged(np.random.default_rng(0), MEANS, [0.5, 0.5], 2000)
    plain, scaled = (rl.evaluate(log | {"reward": k * log["reward"]}, "ucb") for k in (1, 30))
    assert scaled.estimates["dr"].value == pytest.approx(30 * plain.estimates["dr"].value)


def test_an_unknown_policy_lists_near_ones():
    with pytest.raises(InputError, match="Did you mean 'uniform'"):
        rl.evaluate(logged(np.random.default_rng(0), MEANS, [0.5, 0.5], 5), "unifrom")


def by_system(rows=1000):
    """An even split, in which a pays on iOS and b elsewhere."""
    rng = np.random.default_rng(0)
    arms, systems = rng.choice(["a", "b"], rows), rng.choice(["ios", "web"], rows)
    rewards = ((arms == "a") == (systems == "ios")).astype(float)
    return {"arm": arms, "reward": rewards, "probability": np.full(rows, 0.5), "os": systems}


@pytest.mark.parametrize("policy", ["lin_ucb", 'lin_ucb(features=[["os", "ios", "web"]])'])
def test_a_contextual_learner_reads_columns(policy):
    assert rl.evaluate(by_system(), policy, context=["os"]).gain.lower > 0.4


def test_a_contextual_learner_reads_vowpal_wabbits_features(tmp_path):
    rows = zip(*by_system().values(), strict=True)
    lines = [f"{' ab'.index(arm)}:{1 - won}:{p} |user {os}\n" for arm, won, p, os in rows]
    (path := tmp_path / "log.vw").write_text("".join(lines))
    assert rl.evaluate(path, "lin_ucb").gain.lower > 0.4


def test_a_context_that_is_missing_or_unusable_is_named():
    with pytest.raises(InputError, match="needs a context"):
        rl.evaluate(by_system(3), "lin_ucb")
    with pytest.raises(InputError, match="reads no context"):
        rl.evaluate(by_system(3), "ucb", context=["os"])
    with pytest.raises(InputError, match=r"row 1: .*'age'"):
        rl.evaluate(by_system(3) | {"age": [1, None, 3]}, "lin_ucb", context=["age"])
