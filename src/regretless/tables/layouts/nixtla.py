"""The frame that `cross_validation` returns in statsforecast, mlforecast and neuralforecast."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from regretless.tables.parse.columns import folded
from regretless.tables.table import Table

SERIES, TIME, ISSUED, TARGET = KEYS = ("unique_id", "ds", "cutoff", "y")

_BOUND = re.compile(r"(?P<model>.+)-(?P<side>lo|hi)-(?P<coverage>\d{1,2}(\.\d+)?)", re.IGNORECASE)
_QUANTILE = re.compile(r"(?P<model>.+)_ql(?P<level>0?\.\d+)", re.IGNORECASE)
_PERCENTILE = re.compile(r"(?P<model>.+)-q-(?P<percent>\d{1,2}(\.\d+)?)", re.IGNORECASE)
_MEDIAN = re.compile(r"(?P<model>.+)-median", re.IGNORECASE)


class ModelColumns(NamedTuple):
    points: dict[str, str]  # Model to column.
    quantiles: dict[float, dict[str, str]]  # Level, in rising order, to model to column.


def is_cross_validation(table: Table) -> bool:
    return set(KEYS) <= set(map(folded, table.columns))


def model_columns(table: Table, among: Iterable[str] | None = None) -> ModelColumns:
    """Split the forecast columns (by default, the numbers that are not keys) by model and level.

    A median also serves as the point forecast of a model that has no other.

    >>> from regretless.tables import as_table
    >>> model_columns(as_table({"y": [1], "ETS": [1], "ETS-lo-80": [0]}))
    ModelColumns(points={'ETS': 'ETS'}, quantiles={0.1: {'ETS': 'ETS-lo-80'}})
    """
    if among is None:
        among = (c for c, kind in table.kinds.items() if kind == "number" and folded(c) not in KEYS)
    points: dict[str, str] = {}
    quantiles: dict[float, dict[str, str]] = {}
    for column in map(table.find, among):
        model, level = _model_and_level(column)
        if level is None:
            points[model] = column
        else:
            quantiles.setdefault(round(level, 10), {}).setdefault(model, column)
    for model, column in quantiles.get(0.5, {}).items():
        points.setdefault(model, column)
    return ModelColumns(points, dict(sorted(quantiles.items())))


def _model_and_level(column: str) -> tuple[str, float | None]:
    if match := _BOUND.fullmatch(column):
        half = float(match["coverage"]) / 200
        return match["model"], 0.5 - half if match["side"].lower() == "lo" else 0.5 + half
    if match := _QUANTILE.fullmatch(column):
        return match["model"], float(match["level"])
    if match := _PERCENTILE.fullmatch(column):
        return match["model"], float(match["percent"]) / 100
    if match := _MEDIAN.fullmatch(column):
        return match["model"], 0.5
    return column, None
