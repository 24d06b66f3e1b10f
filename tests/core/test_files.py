import pytest

from regretless.core.files import draft_of, remove_abandoned_drafts


@pytest.mark.parametrize("name", ["state[1].npz", "long" * 40])
def test_only_the_drafts_of_the_named_file_are_removed(tmp_path, name):
    file = tmp_path / name
    kept = {file, draft_of(tmp_path / "state1.npz")}
    for path in [*kept, draft_of(file), draft_of(file)]:
        path.touch()
    remove_abandoned_drafts(file)
    assert set(tmp_path.iterdir()) == kept
