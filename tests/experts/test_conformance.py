"""What every expert rule and forecaster that discovery finds must do."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regretless as rl
from regretless.core.specs import parse
from regretless.core.state import learned_arrays
from regretless.experts.building import build_rule, takes_prior
from tests.experts import formulas
from tests.samples import COMBINING_RULES, EXPERT_RULES, sample

UNIT_FREE = [
    "ftl",
    "adahedge",
    "mlpol",
    "mlprod",
    "boa",
    "forgetting",
    "stack",
    "corrected",
    "auto",
    "auto(recipe=1)",
    "cautious",
    "inverse_error",
    "debiased",
    "screened",
]
combining = pytest.mark.parametrize("rule", COMBINING_RULES)
weighing = pytest.mark.parametrize("rule", EXPERT_RULES)


def step_through(combiner, forecasts, outcomes):
    values = []
    for row, outcome in zip(forecasts, outcomes, strict=True):
        forecast = combiner.predict(row)
        combiner.learn(forecast, outcome)
        values.append(forecast.value)
    return np.array(values)


def handle(rule, actions):
    return build_rule(parse(rule), [str(k) for k in range(actions)])


@combining
@pytest.mark.parametrize("asleep", [0, 0.3])
def test_matches_its_formula(rule, asleep):
    forecasts, outcomes = sample(asleep=asleep, level=-10)
    name = parse(rule).name
    if name in formulas.RULES:
        expected = formulas.mixture(name, forecasts, outcomes)
    else:
        expected = formulas.FORECASTERS[rule](forecasts, outcomes)
    assert_allclose(rl.combine(forecasts, outcomes, rule=rule).forecast, expected, rtol=1e-9)


@pytest.mark.parametrize("rule", ["hedge", "adahedge", "fixed_share", "mlpol", "mlprod", "boa"])
@pytest.mark.parametrize("loss", formulas.LOSSES)
@pytest.mark.parametrize("gradient", [True, False])
def test_matches_its_formula_with_any_loss_a_prior_and_a_delay(rule, loss, gradient):
    forecasts, outcomes = (part / 20 for part in sample(30, asleep=0.2))
    options = {"loss": loss, "prior": [6, 1, 2, 1], "delay": 2}
    expected = formulas.mixture(rule, forecasts, outcomes, gradient=gradient, **options)
    result = rl.combine(forecasts, outcomes, rule=f"{rule}(gradient={gradient})", **options)
    assert_allclose(result.forecast, expected, rtol=1e-9)


@combining
def test_a_forecast_is_its_weights_and_offset(rule):
    forecasts, outcomes = sample(asleep=0.3)
    result = rl.combine(forecasts, outcomes, rule=rule)
    assert_allclose(np.nansum(result.weights * forecasts, axis=1) + result.offset, result.forecast)
    assert not result.weights[np.isnan(forecasts)].any()
    if rule != "ridge":
        assert (result.weights >= 0).all()
        assert_allclose(result.weights.sum(axis=1), 1)


@combining
@pytest.mark.parametrize("experts", [4, 37])
def test_batch_equals_round_by_round(rule, experts):
    forecasts, outcomes = sample(experts=experts, asleep=0.2)
    stepped = step_through(rl.Combiner(experts, rule), forecasts, outcomes)
    assert_allclose(stepped, rl.combine(forecasts, outcomes, rule=rule).forecast, rtol=1e-12)


@combining
def test_resumes_with_forecasts_in_flight(rule, tmp_path):
    forecasts, outcomes = sample(asleep=0.2)
    unbroken = rl.Combiner(4, rule)
    step_through(unbroken, forecasts[:30], outcomes[:30])
    for row in (30, 31):
        unbroken.predict(forecasts[row], id=row)
    unbroken.save(tmp_path / "state")
    runs = []
    for combiner in (rl.load(tmp_path / "state"), copy.deepcopy(unbroken), unbroken):
        for row in (31, 30):
            combiner.learn(row, outcomes[row])
        runs.append(step_through(combiner, forecasts[32:], outcomes[32:]))
    assert_array_equal(runs[0], runs[2])
    assert_array_equal(runs[1], runs[2])


@combining
def test_only_an_outcome_changes_the_state_and_never_its_size(rule):
    forecasts, outcomes = sample()
    combiner = rl.Combiner(4, rule)
    shapes = {path: array.shape for path, array in learned_arrays(combiner.state).items()}
    step_through(combiner, forecasts, outcomes)
    combiner.predict(forecasts[1])  # The first forecast after an outcome closes that round.
    before = copy.deepcopy(learned_arrays(combiner.state))
    combiner.predict(forecasts[0])
    nobody = combiner.predict([None] * 4)
    combiner.learn(nobody, 1.0)
    assert np.isnan(nobody.value)
    assert not any(nobody.weights.values())
    np.testing.assert_equal(learned_arrays(combiner.state), before)
    assert {path: array.shape for path, array in before.items()} == shapes


@combining
@pytest.mark.parametrize("scales", [[1e45], [1e-45], [1e-170], [1e-40, 1e40, 1]])
def test_survives_huge_and_tiny_values(rule, scales):
    forecasts, outcomes = sample()
    scale = np.repeat(scales, 60 // len(scales))
    result = rl.combine(forecasts * scale[:, None], outcomes * scale, rule=rule)
    assert np.isfinite(result.forecast).all()
    assert np.isfinite(result.weights).all()


@pytest.mark.parametrize("rule", UNIT_FREE)
@pytest.mark.parametrize("scale", [1e-7, 1e6])
def test_a_self_tuning_rule_ignores_units(rule, scale):
    forecasts, outcomes = sample(asleep=0.2)
    rescaled = rl.combine(forecasts * scale, outcomes * scale, rule=rule).forecast / scale
    assert_allclose(rescaled, rl.combine(forecasts, outcomes, rule=rule).forecast, rtol=1e-9)


@combining
def test_the_order_of_the_columns_does_not_matter(rule):
    forecasts, outcomes = sample(asleep=0.2)
    backwards = rl.combine(forecasts[:, ::-1], outcomes, rule=rule).forecast
    assert_allclose(backwards, rl.combine(forecasts, outcomes, rule=rule).forecast, rtol=1e-9)


@combining
@pytest.mark.parametrize(("experts", "error"), [(1, 0.7), (1, 0), (3, 0.7), (3, 0)])
def test_experts_who_agree_get_equal_weights(rule, experts, error):
    outcomes = sample()[1]
    result = rl.combine(np.tile(outcomes[:, None] + error, experts), outcomes, rule=rule)
    assert np.isfinite(result.forecast).all()
    assert_allclose(result.weights, np.tile(result.weights[:, :1], experts))
    assert rule == "ridge" or np.allclose(result.weights, 1 / experts)


@combining
@pytest.mark.parametrize("seed", range(3))
def test_a_late_starter_does_not_take_all_the_weight(rule, seed):
    forecasts, outcomes = sample(seed=seed, experts=5)
    forecasts[:30, 2] = np.nan
    forecasts[30, 2] += 5
    assert rl.combine(forecasts, outcomes, rule=rule).weights[30, 2] < 0.9


@pytest.mark.parametrize("rule", [r for r in COMBINING_RULES if takes_prior(parse(r))])
def test_the_first_forecast_follows_the_prior(rule):
    assert rl.Combiner(2, rule, prior=[3, 1]).predict([8, 12]).value == pytest.approx(9)
    if rule != "ridge":
        forecast = rl.Combiner(3, rule, prior=[0.5, 0.3, 0.2]).predict([10, None, 20])
        assert forecast.value == pytest.approx(12.857, abs=5e-4)


@weighing
def test_a_rule_replays_steps_and_resumes_alike(rule, tmp_path):
    losses = sample(asleep=0.2)[0] / 10
    stepper, played = handle(rule, 4), []
    for row, round_losses in enumerate(losses):
        played.append(stepper.act(awake=~np.isnan(round_losses)))
        stepper.learn(round_losses)
        if row == 30:
            stepper.save(tmp_path / "rule")
            stepper = rl.load(tmp_path / "rule")
    assert_allclose(played, handle(rule, 4).replay(losses), atol=1e-12)
    assert_allclose(np.sum(played, axis=1), 1)
    assert not np.array(played)[np.isnan(losses)].any()


@weighing
@pytest.mark.parametrize("scale", [1e98, 1e-98, 1e-200, 0])
def test_a_rule_survives_huge_and_tiny_losses(rule, scale):
    weights = handle(rule, 4).replay(sample()[0] * scale)
    assert (weights >= 0).all()
    assert_allclose(weights.sum(axis=1), 1)


@weighing
def test_a_rule_with_one_action_plays_it(rule):
    assert_allclose(handle(rule, 1).replay([[1], [0], [7]]), 1)
