"""A short run of the fuzzer. harness.py says how to make a long one."""

import pytest

from tests.fuzz.harness import fuzz

pytestmark = pytest.mark.slow

CASES = {
    "spec_texts": 150,
    "spec_options": 100,
    "extreme_numbers": 200,
    "learner_states": 150,
    "daily_states": 25,
    "delimited_text": 12,
    "binary_tables": 15,
    "vowpal_logs": 30,
    "decision_logs": 10,
}


@pytest.fixture(scope="module", params=["0", "1"], ids=["plain", "compiled"])
def verdicts(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGRETLESS_COMPILE", request.param)
        return list(fuzz([(target, n) for target, count in CASES.items() for n in range(count)]))


@pytest.mark.parametrize("target", CASES)
def test_every_input_works_or_is_refused(verdicts, target):
    own = {number: verdict for name, number, verdict in verdicts if name == target}
    assert {n: verdict for n, verdict in own.items() if verdict not in ("worked", "refused")} == {}
    assert (len(own), set(own.values())) == (CASES[target], {"worked", "refused"})


def test_the_harness_reports_each_kind_of_fault_and_goes_on():
    targets = ["hangs", "hoards", "fails", "works"]
    found = [verdict for *_, verdict in fuzz([(name, 0) for name in targets], "tests.fuzz.faulty")]
    expected = ["out of time", "MemoryError", "ZeroDivisionError", "worked"]
    assert all(word in verdict for word, verdict in zip(expected, found, strict=True))
