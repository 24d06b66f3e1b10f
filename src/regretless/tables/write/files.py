"""Tables out: by extension, all or none, and the same bytes for the same frame."""

import contextlib
import gzip
import io
import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from regretless.core.errors import InputError, quoted
from regretless.core.extras import require
from regretless.core.files import PathLike, cannot_write, check_destination, is_stream, replacing

_EXTENSIONS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_FORMULA = r"^('*\s*[=+@-])"
_NUMBER_OR_DASHES = r"^(-+|[+-][0-9.,]+([eE][+-]?[0-9]+)?)$"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_TIME_LAYOUTS: dict[Any, str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
}


def check_writable(path: PathLike) -> None:
    """Refuse, before any work is done, a path that `write_tables` would refuse."""
    if str(path) != "-":
        check_destination(path, _check_format)


def _check_format(path: PathLike) -> None:
    if extension_of(path) == ".xlsx":
        require("excel", f"{path}: a workbook")


def write_tables(tables: Mapping[Any, pl.DataFrame]) -> None:
    """Write each frame to its path ("-" is standard output). None appears unless all can."""
    for path in tables:
        check_writable(path)
    files = [path for path in tables if str(path) != "-"]
    if len({Path(path).resolve() for path in files}) < len(files):
        raise InputError(f"{files[-1]}: two tables would be written to one file.")
    printed = [_with_plain_types(tables[path], "standard output") for path in tables.keys() - files]
    with contextlib.ExitStack() as drafts:
        for path in files:
            stream = drafts.enter_context(replacing(path))
            write_frame(tables[path], stream, extension_of(path), str(path))
            stream.flush()  # A full disk must show before any draft takes its place.
    for frame in printed:
        with standard_output() as pipe:
            write_frame(frame, pipe, ".csv", "standard output")


@contextlib.contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    try:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # As after `| head`: the command line ends quietly.
    except OSError as error:
        raise cannot_write("standard output", error) from None


def extension_of(path: PathLike) -> str:
    for extension in _EXTENSIONS:
        if str(path).lower().endswith(extension):
            return extension
    if str(path) == "-" or is_stream(Path(path)):
        return ".csv"
    raise InputError(f"{path}: the name must end in one of {', '.join(_EXTENSIONS)}.")


def without_nan(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([c.fill_nan(None) if c.dtype.is_float() else c for c in frame])


def write_frame(
    frame: pl.DataFrame, stream: IO[bytes], extension: str, name: str, *, header: bool = True
) -> None:
    frame = without_nan(frame)
    if extension == ".parquet":
        packed = io.BytesIO()
        frame.rechunk().write_parquet(packed)
        stream.write(packed.getbuffer())
    elif extension == ".xlsx":
        stream.write(_workbook(_with_plain_types(frame, name), name))
    elif extension.endswith(".gz"):
        # No name and no time in the header, so that the bytes repeat.
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as zipped:
            _write_text(_with_plain_types(frame, name), cast(IO[bytes], zipped), extension, header)
    else:
        _write_text(_with_plain_types(frame, name), stream, extension, header)


def _with_plain_types(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """The frame in the types that a text file or a worksheet can hold."""
    columns = []
    for cells in frame:
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            raise InputError(
                f"{name}: only Parquet can hold the {cells.dtype.base_type()} values of column "
                f"{quoted(cells.name)}."
            )
        if cells.dtype in (pl.Categorical, pl.Enum):
            cells = cells.cast(pl.String)
        elif cells.dtype == pl.Duration:
            cells = cells.dt.to_string("iso")
        elif getattr(cells.dtype, "time_zone", None):
            cells = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
        columns.append(cells)
    return pl.DataFrame(columns)


def _escape_formulas(text: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    if not text.str.contains(_FORMULA).any():
        return text
    return text.zip_with(text.str.contains(_NUMBER_OR_DASHES), text.str.replace(_FORMULA, "'${1}"))


def _write_text(frame: pl.DataFrame, stream: IO[bytes], extension: str, header: bool) -> None:
    names = _escape_formulas(pl.Series(frame.columns, dtype=pl.String))
    columns = (_escape_formulas(cells) if cells.dtype == pl.String else cells for cells in frame)
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
    # Through our own `write`, so that a full disk or a closed pipe raises the usual OSError.
    step = max(2_000_000 // max(frame.width, 1), 1)
    for start in range(0, max(frame.height, 1), step):
        text = io.BytesIO()
        frame.slice(start, step).write_csv(
            text,
            include_header=header and start == 0,
            separator="\t" if extension.startswith(".tsv") else ",",
            datetime_format="%Y-%m-%d %H:%M:%S%.f",
        )
        stream.write(text.getbuffer())


def _workbook(frame: pl.DataFrame, name: str) -> bytes:
    import xlsxwriter

    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"{name}: a worksheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns, not "
            f"{frame.height:,} of {frame.width:,}. Use .csv or .parquet."
        )
    packed = io.BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(packed, options) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for position, cells in enumerate(frame):
            sheet.write_string(0, position, cells.name, bold)
            cells = _for_worksheet(cells, name)
            layout = _TIME_LAYOUTS.get(cells.dtype.base_type())
            style = book.add_format({"num_format": layout}) if layout else None
            sheet.set_column(position, position, max(len(layout or "") + 2, 12))
            write = sheet.write_string if cells.dtype == pl.String else sheet.write
            for row, value in enumerate(cells, 1):
                if value is not None:
                    write(row, position, value, style)
    return packed.getvalue()


def _for_worksheet(cells: pl.Series, name: str) -> pl.Series:
    """As text where a worksheet would change the value: long ids, and days before 1901."""
    if cells.dtype == pl.String and (cells.str.len_chars() > _SHEET_CELL).any():
        raise InputError(f"{name}: a cell of {quoted(cells.name)} is too long for a worksheet.")
    too_long = cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any()
    too_old = cells.dtype in (pl.Date, pl.Datetime) and (cells.dt.year() < 1901).any()
    return cells.cast(pl.String) if too_long or too_old else cells
