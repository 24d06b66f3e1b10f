import gzip

import pytest

import regretless as rl
from regretless import InputError
from regretless.tables.layouts.vowpal import read_vowpal


def test_a_cost_is_a_negated_reward(tmp_path):
    (path := tmp_path / "train.dat").write_text("2:-1:0.25 | x\n")
    assert read_vowpal(path).cells.rows() == [("2", 1.0, 0.25)]
    assert rl.evaluate(path, "always(2)").estimates["ips"].value == 4


def test_tags_further_actions_and_unlabelled_lines(tmp_path):
    text = "\ufeff1:0:0.5 'tag|a b:1:2\r\n\r\n1:0.3 2:1:0.5 3 | x\r\n| y\r\n1 2 | z\r\n3:1:1| x"
    (path := tmp_path / "log.vw.gz").write_bytes(gzip.compress(text.encode()))
    table = read_vowpal(path)
    assert table.cells.rows() == [("1", 0, 0.5), ("2", -1, 0.5), ("3", -1, 1)]
    assert table.notes[-1].endswith("skipped: 2.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1:1:0 | x", "row 3, column 'probability'"),
        ("1:one:0.5 | x", "row 3: expected"),
        ("1:1 | x", "row 3: expected"),
        ('{"_label_cost": 0}', "row 3: expected"),
        ("shared | user", "row 3: this is the multi-line format"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (path := tmp_path / "log.vw").write_text(f"1:0:0.5 | x\n\n{line}\n")
    with pytest.raises(InputError, match=message):
        rl.evaluate(path)
