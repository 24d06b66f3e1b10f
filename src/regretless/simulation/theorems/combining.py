"""Theorems 14 to 19: the rules that combine forecasts."""

import math
from collections.abc import Iterator

import numpy as np

from regretless.core.protocol import Vector
from regretless.simulation.theorems.check import (
    Check,
    alternating_losses,
    at_the_end,
    built,
    on_every_prefix,
    regret_of,
    uniform_regret,
)

ACTIONS, ROUNDS = 10, 10_000
_UNIT = 1000.0
"""These rules claim to need no range, so their losses are far outside [0, 1]."""
_CHUNK = 100


def adahedge(seed: int) -> Iterator[Check]:
    losses = _UNIT * alternating_losses(ROUNDS, ACTIONS)
    regret = regret_of(built("adahedge", ACTIONS).replay(losses), losses)
    name = "√(Σ s² log K) + S(4/3 log K + 2)"
    yield on_every_prefix(name, regret, adahedge_bound(losses), uniform_regret(losses))


def adahedge_bound(losses: Vector) -> Vector:
    """After each round, from the rounds' ranges s and the largest of them, S."""
    ranges, log_actions = np.ptp(losses, axis=1), math.log(losses.shape[1])
    start = np.maximum.accumulate(ranges) * (4 / 3 * log_actions + 2)
    return np.asarray(np.sqrt(np.cumsum(ranges**2) * log_actions) + start)


def mlpol(seed: int) -> Iterator[Check]:
    yield _own_bound("MLpol", "mlpol", _UNIT * alternating_losses(ROUNDS, ACTIONS))


def mlprod(seed: int) -> Iterator[Check]:
    yield _own_bound("MLprod", "mlprod", _UNIT * alternating_losses(ROUNDS, ACTIONS))


def boa(seed: int) -> Iterator[Check]:
    yield _own_bound("BOA", "boa", _UNIT * alternating_losses(ROUNDS, ACTIONS))


def fixed_share(seed: int) -> Iterator[Check]:
    rate, share, period = 0.3, 0.001, 2000
    rounds = np.arange(ROUNDS)
    switches = rounds // period
    losses = np.random.default_rng(seed).uniform(0.5, 1.0, (ROUNDS, ACTIONS))
    losses[rounds, switches] -= 0.5
    weights = built(f"fixed_share({rate}, {share})", ACTIONS).replay(losses)
    regret, uniform = (
        np.cumsum(incurred - losses[rounds, switches])
        for incurred in (np.sum(weights * losses, axis=1), losses.mean(axis=1))
    )
    staying = (rounds - switches) * -math.log1p(-share)
    complexity = math.log(ACTIONS) + switches * math.log(ACTIONS / share) + staying
    bound = complexity / rate + rate * (rounds + 1) / 8
    yield on_every_prefix("Fixed share, against a switching best", regret, bound, uniform)


def sleeping_experts(seed: int) -> Iterator[Check]:
    rng, rate = np.random.default_rng(seed), 0.05
    losses = rng.random((ROUNDS, ACTIONS)) / 2 + np.linspace(0.0, 0.5, ACTIONS)
    losses[:, :-1][rng.random((ROUNDS, ACTIONS - 1)) < 0.4] = math.nan
    regret = regret_of(built(f"hedge({rate})", ACTIONS).replay(losses), losses)
    bound = math.log(ACTIONS) / rate + rate * np.arange(1, ROUNDS + 1) / 8
    yield on_every_prefix("Hedge with sleepers", regret, bound, uniform_regret(losses))
    yield _own_bound("MLpol with sleepers", "mlpol", losses)


def _own_bound(name: str, spec: str, losses: Vector) -> Check:
    """The bound that docs/bounds.md proves for our variant, which the rule keeps as it goes."""
    rule, played, bounds = built(spec, ACTIONS), [], []
    for chunk in np.split(losses, len(losses) // _CHUNK):
        played.append(rule.replay(chunk))
        bounds.append(rule.state.rule.bounds())
    incurred = np.nansum(np.concatenate(played) * losses, axis=1, keepdims=True)
    marks = np.arange(_CHUNK, len(losses) + 1, _CHUNK)
    regrets, limits = np.nancumsum(incurred - losses, axis=0)[marks - 1], np.array(bounds)
    nearest = np.argmax(regrets[-1] / limits[-1])
    uniform = np.nancumsum(np.nanmean(losses, axis=1) - losses[:, nearest])[marks - 1]
    name = f"{name}, to the expert nearest its bound"
    return at_the_end(name, regrets[:, nearest], limits[:, nearest], uniform, marks)
