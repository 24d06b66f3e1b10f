import itertools

import numpy as np
import pytest
from scipy import optimize

import regretless as rl
from regretless.losses.best_mix import best_mix
from regretless.losses.named import parse_loss
from tests.experts.formulas import LOSSES
from tests.samples import sample


def oracles(forecasts, outcomes, **options):
    return rl.combine(forecasts, outcomes, rule="mlpol", **options).mean_loss


def pinball_by_the_primal(forecasts, outcomes, level, convex):
    from scipy import sparse

    rows, experts = forecasts.shape
    system = sparse.hstack([forecasts, sparse.eye(rows), -sparse.eye(rows)])
    if convex:
        system = sparse.vstack([system, [[1] * experts + [0] * 2 * rows]])
    costs = [0] * experts + [level] * rows + [1 - level] * rows
    limits = [(0 if convex else None, None)] * experts + [(0, None)] * 2 * rows
    wanted = np.append(outcomes, [1] * convex)
    return optimize.linprog(costs, A_eq=system, b_eq=wanted, bounds=limits, method="highs-ipm").fun


@pytest.mark.parametrize("loss", LOSSES)
def test_the_best_convex_mix_is_the_best_on_a_fine_grid(loss):
    forecasts, outcomes = (part / 20 for part in sample(experts=3))
    forecasts -= [0.1, 0.05, 0]
    steps = np.linspace(0, 1, 201)
    grid = np.array([(a, b, 1 - a - b) for a in steps for b in steps if a + b <= 1])
    least = LOSSES[loss][0](grid @ forecasts.T, outcomes).mean(axis=1).min()
    assert (
        least * (1 - 1e-3)
        <= oracles(forecasts, outcomes, loss=loss)["best_convex"]
        <= least * (1 + 1e-9)
    )


@pytest.mark.parametrize("level", [10, 1e7])
def test_the_best_linear_mix_is_least_squares(level):
    forecasts, outcomes = sample(level=level)
    least = np.linalg.lstsq(forecasts, outcomes)[1][0] / len(outcomes)
    repeated = np.column_stack([forecasts, forecasts[:, 0]])
    assert oracles(repeated, outcomes)["best_linear"] == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("convex", [True, False])
@pytest.mark.parametrize("scale", [1, 1e-9])
def test_merging_far_rows_keeps_the_linear_program_exact(convex, scale):
    forecasts, outcomes = sample(5_000, experts=3)
    forecasts -= 1
    found = best_mix(parse_loss("pinball(0.8)"), forecasts * scale, outcomes * scale, convex=convex)
    exact = pinball_by_the_primal(forecasts, outcomes, 0.8, convex)
    assert found.total_loss / scale == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_a_perfect_mix_has_no_loss(loss):
    outcomes = sample()[1]
    for shifts in ([-1, 3], [0, 3]):
        found = oracles(outcomes[:, None] + shifts, outcomes, loss=loss)
        assert found["best_convex"] == pytest.approx(0, abs=1e-9)
        assert found["best_linear"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("switches", [0, 1, 2, 50])
def test_the_best_switching_is_the_best_of_all_sequences(switches):
    forecasts, outcomes = sample(7, experts=3, asleep=0.3)
    losses = np.nan_to_num((forecasts - outcomes[:, None]) ** 2, nan=np.inf)
    paths = [
        p for p in itertools.product(range(3), repeat=7) if np.count_nonzero(np.diff(p)) <= switches
    ]
    least = min(losses[range(7), path].mean() for path in paths)
    assert oracles(forecasts, outcomes, switches=switches)["best_switching"] == pytest.approx(least)


def test_with_sleepers_experts_are_compared_on_their_own_rows():
    table = {"y": [0, 0, 0, 0], "steady": [1, 1, 9, 9], "easy_days": [2, 2, None, None]}
    table["hard_days"] = [None, None, 3, 3]
    result = rl.combine(table, "y", rule="median", switches=0)
    assert (result.best_expert, result.regret) == ("hard_days", 2 * (36 - 9))
    assert result.mean_loss["best_switching"] == 41
    assert [result.mean_loss[f"best_{name}"] for name in ("expert", "convex", "linear")] == [
        None
    ] * 3
