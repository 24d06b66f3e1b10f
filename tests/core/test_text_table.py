from regretless.core.text_table import as_text


def test_columns_are_two_spaces_apart_and_lines_end_with_their_text():
    rows = [["", "Loss", "Note"], ["  gam", "1.5", ""], ["forest", "10.25", "best"]]
    assert as_text(rows, right=[1]).splitlines() == [
        "         Loss  Note",
        "  gam     1.5",
        "forest  10.25  best",
    ]


def test_a_cell_is_shown_as_it_is_whatever_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    cell = "[bold]:smile:[/] " + "long " * 100 + "name"
    assert as_text([[cell, "1"]]) == f"{cell}  1"


def test_wide_characters_take_two_places():
    assert as_text([["合計", "1"], ["a", "2"]]) == "合計  1\na     2"


def test_no_rows_give_no_text():
    assert as_text([]) == ""
