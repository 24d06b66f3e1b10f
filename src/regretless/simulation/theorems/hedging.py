"""Theorems 4 to 8: Hedge, with its rates and its draws."""

import math
from collections.abc import Iterator

import numpy as np

from regretless.core.protocol import Vector
from regretless.simulation.environments.arms import Bernoulli
from regretless.simulation.theorems.check import (
    Check,
    Curves,
    against,
    alternating_losses,
    at_the_end,
    built,
    on_every_prefix,
    regret_of,
    simulated,
    uniform_regret,
)

ACTIONS, ROUNDS = 10, 10_000
_LOG_ACTIONS = math.log(ACTIONS)


def small_losses(seed: int) -> Iterator[Check]:
    def adversary(weights: Vector) -> Vector:
        """Charge the heaviest action, and always the later half."""
        losses = np.zeros(ACTIONS)
        losses[weights.argmax()] = losses[ACTIONS // 2 :] = 1.0
        return losses

    rate, small = 0.1, 0.1 * alternating_losses(ROUNDS, ACTIONS)
    for kind, (weights, losses) in {
        "small losses": (built(f"hedge({rate})", ACTIONS).replay(small), small),
        "adaptive adversary": against(built(f"hedge({rate})", ACTIONS), adversary, 2000),
    }.items():
        bound = _LOG_ACTIONS / rate + rate * np.cumsum(np.sum(weights * losses**2, axis=1))
        name = f"log K/η + η Σ p·ℓ², {kind}"
        yield on_every_prefix(name, regret_of(weights, losses), bound, uniform_regret(losses))


def tuned_rates(seed: int) -> Iterator[Check]:
    losses, root = alternating_losses(ROUNDS, ACTIONS), math.sqrt(ROUNDS * _LOG_ACTIONS)
    for name, spec, factor in [
        ("2√(T log K) at η = √(log K/T)", f"hedge(horizon={ROUNDS})", 2.0),
        ("√(2T log K) at η = √(2 log K/T)", f"hedge({math.sqrt(2) * root / ROUNDS})", math.sqrt(2)),
    ]:
        regret = regret_of(built(spec, ACTIONS).replay(losses), losses)
        yield at_the_end(name, regret, np.full(ROUNDS, factor * root), uniform_regret(losses))
    flips = simulated(Bernoulli([0.5] * ACTIONS), "hedge(horizon=1000)", 1000, 300, seed)
    share = flips[0].regret.mean / math.sqrt(1000 * _LOG_ACTIONS)
    # Whoever cannot see the coins has a mean of about 0.5, so only a learner that peeks is below.
    yield Check("Coin flips: mean regret over √(T log K)", share, 0.4, "≥")


def drawn_actions(seed: int) -> Iterator[Check]:
    rounds, delta = 4000, 0.02
    losses = alternating_losses(rounds, ACTIONS)
    result = simulated(losses, f"hedge(horizon={rounds})", rounds, 500, seed)
    limit = 2 * math.sqrt(rounds * _LOG_ACTIONS) + math.sqrt(rounds * math.log(1 / delta) / 2)
    paths, marks = result[0].regret.paths, result.checkpoints
    draws = np.random.default_rng(seed).integers(ACTIONS, size=(100, rounds))
    uniform = losses[np.arange(rounds), draws].sum(axis=1) - losses.sum(axis=0).min()
    measured = {
        f"{1 - delta:.0%} quantile": np.quantile(paths, 1 - delta, axis=0),
        "Uniform play": uniform_regret(losses)[marks - 1],
        "Mean": paths.mean(axis=0),
    }
    curves = Curves(marks, measured, {"ε": np.full(len(marks), limit)})
    share, control = float(np.mean(paths[:, -1] > limit)), float(np.mean(uniform > limit))
    yield Check("Share of runs above ε", share, delta, "≤", control, curves)
    mean = result[0].regret.mean
    yield Check(
        "Mean regret, against ε + Tδ", mean, limit + rounds * delta, "≤", float(uniform.mean())
    )


def doubling(seed: int) -> Iterator[Check]:
    losses, rounds = alternating_losses(ROUNDS, ACTIONS), np.arange(1, ROUNDS + 1)
    regret = regret_of(built("doubling(hedge)", ACTIONS).replay(losses), losses)
    bound = 7 * np.sqrt(rounds * _LOG_ACTIONS)
    yield on_every_prefix("Doubled Hedge, 7√(T log K)", regret, bound, uniform_regret(losses))

    result = simulated(Bernoulli([0.1, 0.9]), "doubling(exp3)", ROUNDS, 50, seed)
    marks, pseudo = result.checkpoints, result[0].pseudo_regret
    assert pseudo is not None
    name, bound = "Doubled EXP3, 7√(KT log K)", 7 * np.sqrt(2 * marks * math.log(2))
    yield on_every_prefix(name, pseudo.paths.mean(axis=0), bound, 0.4 * marks, marks)


def decreasing_rate(seed: int) -> Iterator[Check]:
    losses, rounds = alternating_losses(ROUNDS, ACTIONS), np.arange(1, ROUNDS + 1)
    regret = regret_of(built("hedge", ACTIONS).replay(losses), losses)
    rates, uniform = np.sqrt(_LOG_ACTIONS / rounds), uniform_regret(losses)
    yield on_every_prefix("1.25√(T log K)", regret, 1.25 * rates * rounds, uniform)
    sharp = _LOG_ACTIONS / rates + np.cumsum(rates) / 8
    yield on_every_prefix("log K/η + Σ η/8", regret, sharp, uniform)
