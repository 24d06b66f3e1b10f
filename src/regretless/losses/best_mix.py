"""The best fixed weights in hindsight, on rows that all have an outcome."""

from typing import NamedTuple

import numpy as np

from regretless.core.compiling import driver, frozen
from regretless.core.protocol import Vector
from regretless.losses.kernels import LOG, PERCENTAGE, PINBALL, SQUARE, LossState
from regretless.losses.named import Loss
from regretless.losses.pinball_mix import best_pinball_mix

MOST_EXPERTS = 1_000
"""The most for which the best fixed mixes are worked out."""
_RIDGE = 1e-13
"""It shares the weight among experts who are the same, and moves no other answer visibly."""


class Mix(NamedTuple):
    weights: Vector
    total_loss: float


def best_mix(loss: Loss, forecasts: Vector, outcomes: Vector, *, convex: bool) -> Mix | None:
    """The best fixed weights: at least 0 and adding up to 1 if `convex`, otherwise free.

    Free weights can leave [0, 1], where log loss is undefined, so there the answer is None.
    """
    if loss.kind == SQUARE:
        errors = np.column_stack([forecasts - outcomes[:, None], outcomes])
        return best_square_mix(errors.T @ errors, convex=convex)
    if loss.kind == LOG:
        return _best_smooth_mix(loss, forecasts, outcomes) if convex else None
    level = loss.level if loss.kind == PINBALL else 0.5
    importance = 1.0 / np.abs(outcomes) if loss.kind == PERCENTAGE else np.ones(len(outcomes))
    weights = best_pinball_mix(
        forecasts * importance[:, None], outcomes * importance, level, convex
    )
    return Mix(weights, _loss_and_gradient(weights, loss, forecasts, outcomes)[0])


def best_square_mix(moments: Vector, *, convex: bool) -> Mix:
    """`moments` is ZᵀZ, where Z holds each expert's error and then the outcome.

    This minimises vᵀ·moments·v subject to sums·v = 1. The minimiser is a multiple of that of
    vᵀ·moments·v + (1 − sums·v)², which is plain least squares. For free weights v has a last entry
    Σw − 1, the part of the outcome that is left over.
    """
    experts = len(moments) - 1
    gram = moments[:-1, :-1] if convex else moments
    sums = np.append(np.ones(experts), [] if convex else [-1.0])
    sizes = np.sqrt(np.diag(gram))
    best = int(np.argmin(sizes[:experts]))
    if sizes[best] == 0.0:
        return Mix(np.eye(experts)[best], 0.0)
    sizes[sizes == 0.0] = sizes[best]
    scaled, pull = gram / np.outer(sizes, sizes), sums * sizes[best] / sizes
    if convex:
        solution = _least_nonnegative(scaled + np.outer(pull, pull), pull)
    else:
        values, vectors = np.linalg.eigh(scaled)
        system = np.vstack([np.sqrt(values.clip(0))[:, None] * vectors.T, pull])
        solution = np.linalg.lstsq(system, np.eye(len(system))[-1], rcond=1e-7)[0]
    solution /= sizes
    solution /= sums @ solution
    return Mix(solution[:experts], max(float(solution @ gram @ solution), 0.0))


def _least_nonnegative(gram: Vector, pull: Vector) -> Vector:
    """The x ≥ 0 with the least xᵀ·gram·x − 2·pull·x, by Lawson and Hanson's active sets.

    SciPy has this too, but importing it takes longer than all the rest of a small run.
    """
    gram = gram + _RIDGE * np.eye(len(pull))

    def best_with(free: np.ndarray) -> Vector:
        x = np.zeros(len(pull))
        x[free] = np.linalg.solve(gram[np.ix_(free, free)], pull[free])
        return x

    # Dropping all negative weights at once comes near the answer in a few steps.
    free = np.ones(len(pull), np.bool_)
    while ((x := best_with(free)) < 0).any():
        free = x > 0
    for _ in range(10 * len(pull)):
        descent = np.where(free, 0.0, pull - gram @ x)
        if descent.max() <= _RIDGE:
            break
        free[descent.argmax()] = True
        while (blocked := np.flatnonzero((aim := best_with(free)) < 0)).size:
            steps = x[blocked] / (x[blocked] - aim[blocked])
            x = (x + steps.min() * (aim - x)).clip(0)
            free[blocked[steps.argmin()]] = False
        x = aim
    return x


def _best_smooth_mix(loss: Loss, forecasts: Vector, outcomes: Vector) -> Mix:
    from scipy import optimize

    def mean_loss(weights: Vector) -> tuple[float, Vector]:
        total, gradient = _loss_and_gradient(weights, loss, forecasts, outcomes)
        return total / len(outcomes), gradient / len(outcomes)

    experts = forecasts.shape[1]
    found = optimize.minimize(
        mean_loss,
        np.full(experts, 1.0 / experts),
        jac=True,
        method="SLSQP",
        bounds=[(0.0, 1.0)] * experts,
        constraints=optimize.LinearConstraint(np.ones(experts), 1.0, 1.0),
        options={"ftol": 1e-14, "maxiter": 1000},
    ).x.clip(0)
    weights = found / found.sum()
    return Mix(weights, _loss_and_gradient(weights, loss, forecasts, outcomes)[0])


def _loss_and_gradient(
    weights: Vector, loss: Loss, forecasts: Vector, outcomes: Vector
) -> tuple[float, Vector]:
    slopes = np.empty(len(outcomes))
    total = _losses_and_slopes(loss.state(), forecasts @ weights, frozen(outcomes), slopes)
    return total, slopes @ forecasts


@driver
def _losses_and_slopes(loss: LossState, mixed: Vector, outcomes: Vector, slopes: Vector) -> float:
    total = 0.0
    for row in range(len(outcomes)):
        total += loss.value(mixed[row], outcomes[row])
        slopes[row] = loss.slope(mixed[row], outcomes[row])
    return total
