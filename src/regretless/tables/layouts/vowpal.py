"""Vowpal Wabbit's single-line text log: `action:cost:probability | features`."""

import gzip
import json
import re
import zlib
from pathlib import Path

import numpy as np
import polars as pl

from regretless.core.errors import InputError, quoted
from regretless.core.files import PathLike, cannot_read
from regretless.tables.parse.columns import Kind
from regretless.tables.table import Sheet, Table

_START = re.compile(rb"\s*(\d+(:[^\s|:,]+){1,2}\s[^|\n]*\||\d+(:[^\s|:,]+){2}\||shared\s*\|)")
_LABEL = r"^[^|]*?(?:^|\s)([^\s:|]+):([^\s:|]+):([^\s:|]+)[^|]*\|"
_KINDS: dict[str, Kind] = {"arm": "text", "reward": "number", "probability": "number"}


def is_vowpal(path: PathLike) -> bool:
    """Whether a file is named as such a log, or begins like one."""
    if str(path).lower().endswith((".vw", ".vw.gz")):
        return True
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return _START.match(file.read(4096).removeprefix(b"\xef\xbb\xbf")) is not None
    except OSError:
        return False  # The reader of tables will say why.


def read_vowpal(path: PathLike, *, with_context: bool = False) -> Table:
    """Columns `arm`, `reward` (the cost, negated), `probability` and, if asked for, `context`."""
    lines = pl.DataFrame({"text": _text(path).split("\n")}).with_row_index("line", 1)
    lines = lines.filter(pl.col("text").str.strip_chars() != "")
    labels = lines["text"].str.extract_groups(_LABEL).struct.unnest()
    frame = lines.with_columns(
        arm=labels["1"].cast(pl.UInt32, strict=False),
        reward=0.0 - labels["2"].cast(pl.Float64, strict=False),
        probability=labels["3"].cast(pl.Float64, strict=False),
    )
    if len(multi := frame.filter((pl.col("arm") == 0) | pl.col("text").str.starts_with("shared"))):
        raise InputError(
            f"{path}, row {multi['line'][0]}: this is the multi-line format, or an action 0. Only "
            "single lines such as 2:-1:0.25 | features are read, with actions counted from 1."
        )
    unlabelled = ~frame["text"].str.contains(r"^[^|]*:") & frame["text"].str.contains(r"\|")
    frame, skipped = frame.filter(~unlabelled), int(unlabelled.sum())
    if len(bad := frame.filter(pl.any_horizontal(pl.all().is_null()))):
        raise InputError(
            f"{path}, row {bad['line'][0]}: expected action:cost:probability | features, "
            f"not {quoted(bad['text'][0])}."
        )
    if frame.is_empty():
        raise InputError(f"{path}: has no line such as 2:-1:0.25 | features.")
    cells = frame.select(pl.col("arm").cast(pl.String), "reward", "probability")
    notes = ["Vowpal Wabbit logs costs; a reward here is the cost with its sign turned."]
    if skipped:
        notes.append(f"Lines with no label, and so skipped: {skipped:,}.")
    sheet = Sheet(frame["line"].to_numpy().astype(np.int64), True, lambda n: cells[n].cast(str))
    table = Table(cells, dict(_KINDS), str(path), notes, sheet=sheet)
    if with_context:
        features = [json.dumps(_features(text)) for text in frame["text"]]
        return table.with_column("context", pl.Series(features))
    return table


def _text(path: PathLike) -> str:
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise cannot_read(path, error) from None


def _features(line: str) -> dict[str, float | str]:
    """A feature is named `namespace^feature`, or `feature` alone, and is 1 if it has no value.

    >>> _features("1:0:0.5 | new age:0.3 |user:2 uk")
    {'new': 1.0, 'age': 0.3, 'user^uk': 2.0}
    """
    features: dict[str, float | str] = {}
    for group in line.split("|")[1:]:
        head, *words = re.split(r"\s+", group.rstrip())
        namespace, _, scale = head.partition(":")
        for word in words:
            name, _, value = word.partition(":")
            name = f"{namespace}^{name}" if namespace else name
            try:
                features[name] = float(value or 1) * float(scale or 1)
            except ValueError:
                features[name] = value
    return features
