import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regretless as rl
from regretless.meta.doubling import EPOCHS
from tests.fuzz.mutations import packed, unpacked
from tests.samples import sample


@pytest.fixture
def saved(tmp_path):
    hedge = rl.experts.Hedge(2, rate=1)
    hedge.learn([0, 1])
    hedge.save(tmp_path / "hedge.state")
    return tmp_path / "hedge.state"


def rewrite_header(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(entries["regretless.json"])
    change(header)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**entries, "regretless.json": json.dumps(header)}.items():
            archive.writestr(name, content)


def test_any_cut_or_changed_byte_is_refused_by_name_or_harmless(saved):
    whole, weights = saved.read_bytes(), rl.load(saved).act()
    flipped = [whole[:i] + bytes([whole[i] ^ 0x41]) + whole[i + 1 :] for i in range(len(whole))]
    messages = []
    for damaged in [*flipped, *(whole[:i] for i in range(0, len(whole), 7))]:
        saved.write_bytes(damaged)
        try:
            assert np.array_equal(rl.load(saved).act(), weights)
        except rl.InputError as error:
            messages.append(str(error))
    assert len(messages) > len(whole) / 2
    assert all("hedge.state" in message for message in messages)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=3), "format 3 by a newer regretless"),
        (lambda header: header.pop("details"), "damaged"),
        (lambda header: header.update(format=float("nan")), "damaged"),
        (lambda header: header["details"].update(problem=3), "damaged"),
        (lambda header: header["details"].update(problem=10**12), "damaged"),
        (lambda header: header["details"].update(learner="os.system"), "damaged"),
        (lambda header: header["arrays"].pop("rule.regret"), "damaged"),
        (lambda header: header["arrays"].update({"rule.regret": ["object", [2]]}), "damaged"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(saved, change, message):
    rewrite_header(saved, change)
    with pytest.raises(rl.InputError, match=f"hedge.state.*{message}"):
        rl.load(saved)


@pytest.mark.parametrize(
    ("field", "value"),
    [("epoch", EPOCHS), ("epoch", -1), ("inner.rounds", 1e300), ("inner.regret", np.nan)],
)
def test_a_number_that_no_learner_holds_is_refused(saved, field, value):
    rl.meta.Doubling(2, "hedge").save(saved)
    header, arrays = unpacked(saved.read_bytes())
    arrays["rule.epochs.epoch"] = np.array([EPOCHS - 1.0])
    saved.write_bytes(packed(header, arrays))
    rl.load(saved)
    arrays[f"rule.epochs.{field}"] = np.full_like(arrays[f"rule.epochs.{field}"], value)
    saved.write_bytes(packed(header, arrays))
    with pytest.raises(rl.InputError, match=f"damaged.*{field} cannot be"):
        rl.load(saved)


def test_entries_that_overlap_are_refused_unread(saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("large", bytes(10_000))
        archive.filelist += archive.filelist[-1:] * 2
    with pytest.raises(rl.InputError, match="overlap"):
        rl.load(saved)


def test_a_failed_save_leaves_the_old_file_and_no_draft(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(rl.InputError, match="No space left"):
        rl.experts.Hedge(3).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_combiner_of_format_1_carries_on():
    """The file is `auto` after 58 rows of this sample, with the next one waiting."""
    forecasts, outcomes = sample()
    combiner = rl.load(Path(__file__).parents[1] / "stored/combiner-1.state")
    combiner.learn("waiting", outcomes[58])
    expected = rl.combine(forecasts, outcomes, rule="auto(recipe=1)").forecast[59]
    assert_allclose(combiner.predict(forecasts[59]).value, expected, rtol=1e-9)


@pytest.mark.parametrize(
    "learner",
    [
        rl.experts.Ridge(["a", "b"], 2.0, prior={"b": 1, "a": 3}),
        rl.experts.Median(2, loss="pinball(0.9)"),
        rl.meta.Auto(2, prior=np.array([3, 1])),
        rl.meta.Stack(2, ["auto", "hedge(rate=0.1)"], rule="boa"),
        rl.meta.Corrected(2, "median", memory=7),
        rl.meta.Forgetting(2, "hedge(rate=0.1)", memory=np.int64(7)),
    ],
    ids=lambda learner: learner.name,
)
def test_a_learner_comes_back_with_its_options(learner, tmp_path):
    learner.save(tmp_path / "first")
    loaded = rl.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (type(loaded), loaded.spec) == (type(learner), learner.spec)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
