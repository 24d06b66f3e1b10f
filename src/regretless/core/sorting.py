"""Numbering and sorting rows by their keys, at a cost that millions of rows can bear."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from regretless.core.protocol import Indices

_SORTABLE_BITS = 63
_HASH, _GROUP = " hash", " group"


def numbered(index: pl.DataFrame, columns: Sequence[str]) -> tuple[Indices, pl.DataFrame]:
    """Each row's group, and the groups' keys. With no columns there is one group.

    Labels sort as text, so the numbering is the same whatever type a file gave them.
    """
    if not columns:
        return np.zeros(index.height, np.int64), pl.DataFrame()
    given = index.select(columns)
    as_text = [
        pl.col(c) if given[c].dtype.is_float() else pl.col(c).cast(pl.String) for c in columns
    ]
    # Matching hashes is several times quicker than matching text. A collision takes another seed.
    for seed in itertools.count():
        hashes = given.hash_rows(seed).alias(_HASH)
        keys = given.with_columns(hashes)[hashes.arg_unique()].sort(as_text)
        numbers = keys.select(_HASH, pl.int_range(pl.len()).alias(_GROUP))
        groups = hashes.to_frame().join(numbers, _HASH, "left", maintain_order="left")[_GROUP]
        same = (
            pl.lit(keys[c]).gather(_GROUP).eq_missing(pl.col(c)).all().alias(c) for c in columns
        )
        if all(given.with_columns(groups).select(same).row(0)):
            break
    return groups.to_numpy(), keys.select(as_text)


def sort_order(*columns: NDArray[Any]) -> Indices | None:
    """The stable order by the first column, then the next; None if the rows are in it already."""
    if _is_sorted(columns):
        return None
    # Sorting one packed integer is several times quicker than sorting by several columns.
    rows = len(columns[0])
    row_bits = used_bits = rows.bit_length()
    packed = np.arange(rows)
    for column in reversed(columns):
        ranks = _ranks(column)
        bits = int(ranks.max()).bit_length()
        if used_bits + bits > _SORTABLE_BITS:
            return np.lexsort(columns[::-1])
        packed |= ranks << used_bits
        used_bits += bits
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


def changes(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before it in some column; the first row does."""
    differs = np.zeros(len(columns[0]), np.bool_)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def _is_sorted(columns: tuple[NDArray[Any], ...]) -> bool:
    tied = np.ones(max(len(columns[0]) - 1, 0), np.bool_)
    for column in columns:
        if (tied & (column[1:] < column[:-1])).any():
            return False
        tied &= column[1:] == column[:-1]
    return True


def _ranks(column: NDArray[Any]) -> Indices:
    if column.dtype == np.int64:
        return column
    lowest = column.min()
    if column.max() < lowest + len(column) and (column == np.floor(column)).all():
        steps: Indices = (column - lowest).astype(np.int64)  # Such times need no ranking.
        return steps
    return numbered(pl.DataFrame({"value": column}), ["value"])[0]
