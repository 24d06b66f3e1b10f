"""Simulations on a real cluster of processes."""

import importlib
import json
import os
import signal
import threading

import numpy as np
import pytest

import regretless as rl

ARMS = "bernoulli([0.7, 0.3, 0.5])"


def assert_same(cluster, *given, **options):
    here, there = (rl.simulate(*given, **options, scheduler=it) for it in (None, cluster))
    assert there.to_dict() == here.to_dict()
    for ours, theirs in zip(here.learners, there.learners, strict=True):
        np.testing.assert_array_equal(ours.regret.paths, theirs.regret.paths)


def test_results_equal_the_local_ones(cluster):
    assert_same(cluster, ARMS, ["ucb", "hedge"], rounds=300, runs=21, seed=5)
    assert_same(cluster, np.random.default_rng(0).random((50, 3)), "hedge", runs=1)


def test_the_command_takes_an_address(cluster, command):
    asked = ("simulate", ARMS, "--learner", "ucb", "--rounds", "100", "--json")
    there = command(*asked, "--scheduler", cluster.scheduler.address)
    assert json.loads(there.out) == rl.simulate(ARMS, "ucb", rounds=100).to_dict()


def test_a_scripts_own_learner_and_environment_travel(cluster):
    class Coin:
        def act(self, rng):
            return rng.integers(2)

        def learn(self, losses):
            pass

    class Noise:
        actions = 2

        def losses(self, rng):
            return rng.random(2)

    assert_same(cluster, Noise(), [Coin, Coin(), lambda: Coin(), "ucb"], rounds=20, runs=4)


def test_what_cannot_travel_is_refused_until_it_can(cluster, tmp_path, monkeypatch):
    source = tmp_path / "only_here.py"
    source.write_text("class First:\n def act(self): return 0\n def learn(self, losses): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    first, lock = importlib.import_module("only_here").First, threading.Lock()
    with pytest.raises(rl.InputError, match=r"cannot send.*lock"):
        rl.simulate(ARMS, lambda: lock and first(), scheduler=cluster)
    with pytest.raises(rl.InputError, match=r"only_here.*upload_file"):
        rl.simulate(ARMS, first, scheduler=cluster)
    with pytest.raises(rl.InputError, match="not both"):
        rl.simulate(ARMS, "ucb", threads=2, scheduler=cluster)
    cluster.upload_file(str(source))
    assert_same(cluster, ARMS, importlib.import_module("only_here").First, rounds=10, runs=2)


def test_a_worker_killed_in_mid_run_changes_nothing(cluster, tmp_path):
    doomed, mark = min(cluster.run(os.getpid).values()), tmp_path / "killed"

    class Fatal:
        actions = 2

        def losses(self, t, rng):
            if t == 10 and os.getpid() == doomed:
                mark.touch()
                os.kill(doomed, signal.SIGKILL)
            return rng.random(2)

    assert_same(cluster, Fatal(), "ucb", rounds=200, runs=32)
    assert mark.exists()
