"""Against the R package opera, and against exact solvers, on its electricity table."""

import json

import pytest
from numpy.testing import assert_allclose

import regretless as rl

SPECS = {
    "MLpol": "mlpol(gradient={gradient})",
    "EWA_fixed": "hedge(rate={eta}, gradient={gradient})",
    "FS_fixed": "fixed_share(rate={eta}, share={alpha}, gradient={gradient})",
    "Ridge_fixed": "ridge(penalty={lambda})",
}
ORACLES = {"uniform": "uniform", "convex": "best_convex", "linear": "best_linear"}


@pytest.fixture(scope="module")
def reference(real_data):
    return json.loads((real_data / "reference" / "opera.json").read_text())


def loss_of(described):
    return f"pinball({described['tau']})" if "tau" in described else described["name"]


@pytest.mark.parametrize("rule", SPECS)
@pytest.mark.slow
def test_a_rule_gives_operas_numbers(real_data, reference, rule):
    runs = [run for run in reference["runs"] if run["rule"] == rule]
    assert runs
    for run in runs:
        call = run["call"]
        spec = SPECS[rule].format(gradient=call["loss.gradient"], **call["parameters"])
        path = real_data / "forecasts" / run["file"]
        result = rl.combine(path, "load", rule=spec, loss=loss_of(call["loss.type"]))
        assert_allclose(result.forecast, run["prediction"], rtol=1e-9)
        assert_allclose(list(result.next_weights.values()), run["coefficients"], atol=1e-9)
        assert result.mean_loss["combined"] == pytest.approx(run["mean_loss"], rel=1e-9)


@pytest.mark.slow
def test_the_oracles_are_exact(real_data, reference):
    checked = 0
    for oracle in reference["oracles"]:
        exact = oracle if oracle["oracle"] == "uniform" else oracle.get("independent_exact")
        if exact is None:
            continue
        path, loss = real_data / "forecasts" / oracle["file"], loss_of(oracle["loss.type"])
        found = [
            rl.combine(path, "load", rule="mlpol", loss=loss, switches=switches).mean_loss[
                ORACLES.get(oracle["oracle"], "best_switching")
            ]
            for switches in oracle.get("m", [None])
        ]
        assert_allclose(found, exact["mean_loss"], rtol=1e-6)
        checked += 1
    assert checked == 24


@pytest.mark.parametrize("rule", ["mlprod", "boa", "adahedge"])
def test_the_late_expert_does_not_take_over(real_data, rule):
    path = real_data / "forecasts" / "electric_load_sleeping.csv"
    assert rl.combine(path, "load", rule=rule).weights["gam_ar"][30] < 0.7
