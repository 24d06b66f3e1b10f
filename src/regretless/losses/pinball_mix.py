"""The best fixed weights under pinball loss, exactly, on tables too long for one linear program.

Only rows near the fit can change sides. The others are merged into one row above it and one
below, which can only lower the loss; when it does not, the small program's answer is the true one.
"""

import functools
import math
from typing import Any

import numpy as np

from regretless.core.protocol import Vector

_GAP = 1e-10
_THINNING = 5


def best_pinball_mix(forecasts: Vector, outcomes: Vector, level: float, convex: bool) -> Vector:
    rows, experts = forecasts.shape
    near = 1_000 + int(4 * math.sqrt(_THINNING * rows * experts))
    if rows <= 2 * near:
        return _solve(forecasts, outcomes, level, convex)

    weights = best_pinball_mix(forecasts[::_THINNING], outcomes[::_THINNING], level, convex)
    residuals = outcomes - forecasts @ weights
    # How far a row is from changing sides depends on how much the weights can move its forecast.
    distances = np.abs(residuals) / (forecasts.std(axis=1) + 1e-3 * np.abs(residuals) + 1e-300)
    nearest_first = np.argsort(distances)
    while near < rows:
        kept, far = nearest_first[:near], np.ones(rows, np.bool_)
        far[kept] = False
        merging = np.stack([far & (residuals > 0), far & (residuals <= 0)]).astype(np.float64)
        few_forecasts = np.vstack([forecasts[kept], merging @ forecasts])
        few_outcomes = np.concatenate([outcomes[kept], merging @ outcomes])
        weights = _solve(few_forecasts, few_outcomes, level, convex)
        true_loss = _pinball(outcomes - forecasts @ weights, level)
        if true_loss * (1 - _GAP) <= _pinball(few_outcomes - few_forecasts @ weights, level):
            return weights
        near *= 2
    return _solve(forecasts, outcomes, level, convex)


def _pinball(residuals: Vector, level: float) -> float:
    return float(np.maximum(level * residuals, (level - 1) * residuals).sum())


def _solve(forecasts: Vector, outcomes: Vector, level: float, convex: bool) -> Vector:
    """Solve the dual, which has a constraint for each expert; its multipliers are the weights."""
    from scipy import optimize

    rows, experts = forecasts.shape
    errors = forecasts - outcomes[:, None]
    sizes = np.abs(errors).mean(axis=0)
    best = int(np.argmin(sizes))
    if sizes[best] == 0.0:
        return np.eye(1, experts, best).ravel()
    slopes = np.tile([-level, 1 - level], (rows, 1))
    # Maximise z, where z ≤ slopes · errors for each expert. Columns are scaled for the solver.
    system = np.column_stack([-errors.T / sizes[:, None], sizes[best] / sizes])
    goal, limits = np.append(np.zeros(rows), -1.0), np.vstack([slopes, [-np.inf, np.inf]])
    linprog: Any = functools.partial(optimize.linprog, goal, bounds=limits, method="highs-ipm")
    if convex:
        multipliers = linprog(A_ub=system, b_ub=np.zeros(experts)).ineqlin.marginals
        shares = np.abs(multipliers) / sizes
        weights: Vector = shares / shares.sum()
    else:
        # Free weights may also leave over any multiple of the outcome.
        size = max(float(np.abs(outcomes).mean()), sizes[best])
        system = np.vstack([system, np.append(-outcomes, -sizes[best]) / size])
        multipliers = linprog(A_eq=system, b_eq=np.zeros(experts + 1)).eqlin.marginals
        weights = -multipliers[:-1] * sizes[best] / sizes
    return weights
