"""Whether what was read from a daily state is shaped as a run leaves it."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from regretless.core.protocol import Vector
from regretless.forecast.options import Options
from regretless.forecast.runners.daily.identity import identity_of, track_of
from regretless.forecast.scoring.losses import SUMS

_LABELS = ("series", "horizon")
_LARGEST_SUM = 1e250


def check_frames(frames: Mapping[str, pl.DataFrame], options: Options) -> None:
    """Raise `ValueError` unless each has the columns that the next run will read."""
    track, row = track_of(options), [*identity_of(options), "outcome"]
    timed = isinstance(options.delay, str) or isinstance(options.block, str)
    needed = {
        "keys": [name for name in track if name != "series" or not options.pool],
        "scales": [*track, "spread", "error"] if frames["scales"].width else [],
        "held": [*row, "combined", "step", *(["clock"] if timed else [])],
        "recent": row,
        "level_totals": ["level", *SUMS],
        "series_totals": ["series", *SUMS[:3]],
    }
    for title, names in needed.items():
        if lacking := set(names) - set(frames[title].columns):
            raise ValueError(f"{title} has no column {min(lacking)}")
        if frames[title].is_empty() and title in ("keys", "recent", "level_totals"):
            raise ValueError(f"{title} is empty")
        for cells in frames[title]:
            if not _is_sound(cells, is_total=title.endswith("totals")):
                raise ValueError(f"{title}/{cells.name} holds what it cannot")


def check_totals(experts: Vector, moments: Vector) -> None:
    if moments.shape not in ((0, 0), (experts.shape[1] + 1,) * 2):
        raise ValueError(f"its moments have shape {moments.shape}")
    sums = np.append(experts, moments.diagonal())
    if not (((sums >= 0) & (sums < _LARGEST_SUM)).all() and (abs(moments) < _LARGEST_SUM).all()):
        raise ValueError("its totals are impossible")


def _is_sound(cells: pl.Series, *, is_total: bool) -> bool:
    if cells.name in _LABELS:
        # A horizon may be a rank.
        return cells.dtype == pl.String or (cells.name == "horizon" and cells.dtype.is_integer())
    if cells.dtype != pl.Float64:
        return False
    if is_total and cells.name in SUMS:
        return cells.is_between(0, _LARGEST_SUM).all()
    if cells.name in ("level", "time", "issued"):
        return cells.is_finite().all()
    return not cells.is_infinite().any()
