"""From what the user passed (a frame, an array, a file or a hub) to a table."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regretless.core.files import PathLike
from regretless.forecast.options import Options
from regretless.tables import ReadOptions, Table, as_table, hubverse, read_table

_GIVEN_APART = "outcome"


class Source(NamedTuple):
    data: Any
    """A frame, an array or a path."""
    reading: ReadOptions
    outcomes: Any = None
    """Outcomes that were given apart from the data."""

    @property
    def path(self) -> Path | None:
        is_path = isinstance(self.data, str | os.PathLike) and str(self.data) != "-"
        return Path(self.data) if is_path else None


class Opened(NamedTuple):
    table: Table
    options: Options
    """With the defaults that the source's layout implies."""
    hub: hubverse.Hub | None = None


def is_column_name(target: object) -> bool:
    return target is None or isinstance(target, str | int | np.integer)


def is_hub(path: PathLike) -> bool:
    return any(os.path.isdir(Path(path, name)) for name in ("model-output", "hub-config"))  # noqa: PTH112 (it never raises)


def open_source(source: Source, options: Options) -> Opened:
    data, reading, outcomes = source
    if not isinstance(data, str | os.PathLike):
        table = as_table(data, options=reading)
    elif is_hub(data):
        return _open_hub(data, options)
    else:
        table = read_table(data, header=options.target, options=reading)
    if outcomes is None:
        return Opened(table, options)
    name = _GIVEN_APART
    while name in table.columns:
        name += "_"
    extended, own_name = table.with_column(name, outcomes), str(getattr(outcomes, "name", None))
    # In combine(frame, frame["load"]), that column must not also serve as an expert.
    if own_name in table.columns and extended.cells[name].equals(table.cells[own_name]):
        return Opened(table, options.or_else(target=own_name))
    return Opened(extended, options.or_else(target=name))


def _open_hub(folder: Any, options: Options) -> Opened:
    hub = hubverse.read_hub(folder)
    if options.delay is None and hub.delay:
        hub.table.notes.append(f"Took --delay {hub.delay}, so that no row sees its own outcome.")
    defaults = options.or_else(
        target=hubverse.TARGET,
        quantile=hubverse.QUANTILE,
        series=hub.series or None,
        time=hub.time,
        issued=hub.issued,
        horizon=hub.horizon,
        delay=hub.delay,
    )
    return Opened(hub.table, defaults, hub)
