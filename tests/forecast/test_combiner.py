import math

import numpy as np
import pandas as pd
import pytest

import regretless as rl


@pytest.fixture
def combiner():
    return rl.Combiner(["gam", "gbm"], "mlpol", prior=[3, 1])


@pytest.mark.parametrize(
    "forecasts",
    [
        [8, 12],
        (8.0, 12),
        np.array([8, 12]),
        {"gbm": 12, "gam": 8},
        pd.Series({"gbm": 12, "gam": 8}),
    ],
)
def test_forecasts_come_in_order_or_by_name(combiner, forecasts):
    assert combiner.predict(forecasts).value == 9


@pytest.mark.parametrize("forecasts", [{"gbm": 12}, {"gam": None, "gbm": 12}, [math.nan, 12]])
def test_a_missing_forecast_is_a_sleeper(combiner, forecasts):
    assert combiner.predict(forecasts).weights == {"gam": 0, "gbm": 1}


@pytest.mark.parametrize(
    ("forecasts", "message"),
    [
        ({"gam": 1, "gmb": 2}, "unknown name 'gmb'"),
        ([1, 2, 3], "expected 2 numbers"),
        (np.ones((2, 1)), "expected 2 numbers"),
        (["1", "2"], "must be numbers"),
        ([1, math.inf], "'gbm': the value is infinite"),
        ([1e60, 1], "beyond the limit"),
    ],
)
def test_bad_forecasts_are_refused(combiner, forecasts, message):
    with pytest.raises(rl.InputError, match=message):
        combiner.predict(forecasts)


@pytest.mark.parametrize("outcome", [math.nan, None, math.inf, "8", [8, 9]])
def test_after_a_bad_outcome_the_forecast_still_waits(combiner, outcome):
    combiner.predict([8, 12], id="monday")
    with pytest.raises(rl.InputError):
        combiner.learn("monday", outcome)
    combiner.learn("monday", 8)
    assert combiner.predict([8, 12]).value == 8


@pytest.mark.parametrize("id", [None, "monday"])
def test_a_forecast_is_learned_once(combiner, id):
    forecast = combiner.predict([8, 12], id=id)
    combiner.learn(forecast, 8)
    with pytest.raises(rl.InputError, match="learned already"):
        combiner.learn(forecast, 8)


def test_a_waiting_forecast_is_never_recomputed(combiner):
    combiner.predict([8, 12], id=1)
    combiner.learn(combiner.predict([8, 12]), 12)
    assert combiner.predict([8, 12], id=1).value == 9
    with pytest.raises(rl.InputError, match="other forecasts"):
        combiner.predict([8, 13], id=1)
    assert combiner.waiting == [1]
    combiner.discard(1)
    assert combiner.waiting == []


def test_a_forecast_fits_a_loaded_copy_but_not_a_stranger(combiner, tmp_path):
    forecast = combiner.predict([8, 12])
    with pytest.raises(rl.InputError, match="other experts"):
        rl.Combiner(["gbm", "gam"], "mlpol").learn(forecast, 8)
    combiner.save(tmp_path / "state")
    loaded = rl.load(tmp_path / "state")
    loaded.learn(forecast, 12)
    assert loaded.predict([8, 12]).value == 12


def test_a_saved_auto_names_its_recipe():
    assert rl.Combiner(2).spec == "combiner(rule='auto(recipe=2)')"


def test_the_missing_value_of_pandas_is_a_sleeping_expert():
    pandas = pytest.importorskip("pandas")
    row = pandas.Series({"a": 3.0, "b": pandas.NA}, dtype="Float64")
    assert rl.Combiner(["a", "b"], "mlpol").predict(row).weights == {"a": 1, "b": 0}
