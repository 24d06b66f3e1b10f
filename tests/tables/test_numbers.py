import numpy as np
import pytest
from numpy.testing import assert_array_equal

from regretless.core.errors import InputError
from regretless.tables import ReadOptions, read_table


def column(*cells):
    return "id\ty\n" + "".join(f"a\t{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1\u00a0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["(12.5)", "−3", "4-", "+5"], [-12.5, -3, -4, 5]),
        (["$1,234.50", "-$3", "($4)", "$-5"], [1234.5, -3, -4, -5]),
        (["12,5 €", "-3 €"], [12.5, -3]),
        (["25%", "12.5 %", "0"], [0.25, 0.125, 0]),
        (["1,5E+03", "2e-1"], [1500, 0.2]),
        (["１２．５", "3"], [12.5, 3]),
        (["TRUE", "false", ""], [1, 0, np.nan]),
        (["0.1", "0.30000000000000004"], [0.1, 0.1 + 0.2]),
    ],
    ids=str,
)
def test_spellings(read, cells, values):
    assert_array_equal(read(column(*cells)).numbers("y"), values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12", "1,234"], "'1,234' could be 1.234 or 1234. Pass --decimal"),
        (["987", "1.234"], "'1.234' could be 1.234 or 1234. Pass --decimal"),
        (["1.5", "2,5", "3.5"], "'2,5' is not a number with a decimal point"),
        (["1.5", "1,23,4"], "'1,23,4' is not a number"),
        (["1.5", "12 5"], "'12 5' is not a number"),
        (["1.5", "10²"], "'10²' is not a number"),
        (["1.5", "(-3)"], "'\\(-3\\)' is not a number"),
        (["1.5", "#DIV/0!"], "'#DIV/0!' is not a number.*--missing"),
        (["1.5", "-inf"], "the value is infinite"),
        (["5%", "5"], "'5' is not in the unit of '5%'"),
        (["$5", "€5"], "'€5' is not in the unit of"),
    ],
    ids=str,
)
def test_refusals(read, cells, message):
    table = read(column(*cells))
    assert table.kind("y") == "number"
    with pytest.raises(InputError, match=f"^t.csv, row 3, column 'y': {message}"):
        table.numbers("y")


@pytest.mark.parametrize(("mark", "value"), [("point", 1234), ("comma", 1.234)])
def test_the_option_settles_the_decimal_mark(read, mark, value):
    assert read(column("1,234"), decimal=mark).numbers("y")[0] == value


@pytest.mark.parametrize(("other", "value"), [("0.5", 1.234), ("0,5", 1234)])
def test_other_columns_settle_the_decimal_mark(read, other, value):
    assert read(f"y;a\n1.234;{other}\n").numbers("y")[0] == value


def test_a_point_alone_is_unclear_between_semicolons(read):
    with pytest.raises(InputError, match="--decimal"):
        read("y;a\n1.234;2.345\n").numbers("y")


@pytest.mark.parametrize("word", ["closed", "-999"])
def test_more_missing_values(read, word):
    table = read(column("1.5", word, "2.5"), missing=[word])
    assert_array_equal(table.numbers("y"), [1.5, np.nan, 2.5])


def test_a_code_for_missing_may_have_a_decimal_comma(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n1,5;2,5\n-999,5;3,5\n")
    table = read_table(tmp_path / "a.csv", options=ReadOptions(missing=["-999,5"]))
    np.testing.assert_array_equal(table.numbers("a"), [1.5, np.nan])
