import numpy as np
import pytest
from numpy.testing import assert_allclose

from regretless.offpolicy.estimators import PRIOR_ROWS, mixed_predictions, played_predictions


@pytest.mark.parametrize("count", [1, 3, 40], ids=["one", "few", "more than arms"])
def test_predictions_match_their_definition(count):
    rng = np.random.default_rng(0)
    played, rewards, overall = rng.integers(6, size=80), rng.random(80), rng.random(80)
    distributions, of_row = rng.dirichlet(np.ones(7), count), rng.integers(count, size=80)

    def prediction(row, arm):
        earlier = rewards[:row][played[:row] == arm]
        return (earlier.sum() + PRIOR_ROWS * overall[row]) / (len(earlier) + PRIOR_ROWS)

    slow = np.array([[prediction(row, arm) for arm in range(7)] for row in range(80)])
    assert_allclose(played_predictions(played, rewards, overall), slow[np.arange(80), played])
    mixed = mixed_predictions(distributions, of_row, played, rewards, overall)
    assert_allclose(mixed, (distributions[of_row] * slow).sum(axis=1))
