"""A hubverse folder as one wide table, and a combined forecast as a submission to it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from regretless.core.errors import InputError, listed, quoted
from regretless.core.figures import counted
from regretless.core.files import PathLike, cannot_write
from regretless.tables.layouts.hubverse_files import (
    FILE,
    MODEL,
    ROUND,
    read_outcomes,
    read_quantiles,
)
from regretless.tables.parse.cells import first_true
from regretless.tables.parse.columns import Kind
from regretless.tables.table import Table
from regretless.tables.write.files import write_tables

TARGET, QUANTILE = "y", "quantile"

_TIME_NAMES = ("target_end_date", "target_date", "date")
_ISSUED_NAMES = ("reference_date", "origin_date", "forecast_date", "nowcast_date")
_MODEL_ID = re.compile(r"[A-Za-z0-9_+]+-[A-Za-z0-9_+]+")


@dataclass(frozen=True, eq=False)
class Hub:
    """`table` has the task ids, `quantile`, the outcome `y`, and a column for each model."""

    table: Table
    task_ids: list[str]
    series: list[str]
    time: str
    issued: str
    horizon: str | None
    models: list[str]
    delay: int  # The least delay, in time steps, at which no row is shown its own outcome.
    rounds: pl.Series  # Each row's round id.


def read_hub(folder: PathLike) -> Hub:
    """The hub's quantile forecasts beside their latest outcomes."""
    hub = Path(folder)
    notes: list[str] = []
    rows = read_quantiles(hub, notes)
    task_ids = [c for c in rows.columns if c not in (MODEL, ROUND, FILE, QUANTILE, "value")]
    time = _first_present(hub, task_ids, _TIME_NAMES)
    issued = _first_present(hub, task_ids, _ISSUED_NAMES)
    if undated := rows[time].null_count():
        notes.append(f"Left out {counted(undated, 'row')} with no {time}, as for a season's peak.")
    if (rows := rows.drop_nulls(time)).is_empty():
        raise InputError(f"{hub}: no quantile forecast has a {time}.")
    horizon = "horizon" if "horizon" in task_ids and not rows["horizon"].has_nulls() else None
    series = [name for name in task_ids if name not in (time, issued, "horizon")]
    rows = rows.with_columns(pl.col(series).fill_null("NA"))
    rows = rows.with_columns(_typed(rows, name) for name in (time, issued, horizon) if name)

    models = sorted(rows[MODEL].unique())
    keys = list(dict.fromkeys([issued, *series, time, *task_ids, QUANTILE]))
    if taken := set(models) & {*keys, TARGET}:
        raise InputError(f"{hub}: a model may not be called {listed(taken)}.")
    wide = _with_outcomes(_pivot_by_model(rows, keys), hub, time, series, notes)

    kinds: dict[str, Kind] = dict.fromkeys(task_ids, "text")
    kinds |= {time: "time", issued: "time"}
    if horizon:
        kinds[horizon] = "number"
    kinds |= dict.fromkeys([QUANTILE, TARGET, *models], "number")
    table = Table(wide.select(*kinds), kinds, str(folder), notes)
    delay = _least_safe_delay(wide, time, issued)
    return Hub(table, task_ids, series, time, issued, horizon, models, delay, wide[ROUND])


def _first_present(hub: Path, task_ids: list[str], names: tuple[str, ...]) -> str:
    for name in names:
        if name in task_ids:
            return name
    raise InputError(f"{hub}: the forecasts need one of the columns {listed(names)}.")


def _typed(rows: pl.DataFrame, name: str) -> pl.Series:
    if name == "horizon":
        numbers = rows[name].cast(pl.Float64, strict=False)
        values = numbers.set(numbers % 1 != 0, None).cast(pl.Int64, strict=False)
    else:
        values = rows[name].str.head(10).str.to_date("%Y-%m-%d", strict=False)
    if (row := first_true(values.is_null())) is not None:
        wanted = "a whole number" if name == "horizon" else "a date like 2024-03-31"
        raise InputError(
            f"{rows[FILE][row]}, column {quoted(name)}: {quoted(rows[name][row])} is not {wanted}."
        )
    return values


def _pivot_by_model(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    if (row := first_true(rows.select(*keys, MODEL).is_duplicated())) is not None:
        task = listed(map(str, rows.select(keys).row(row)))
        raise InputError(f"{rows[FILE][row]}: the model has two forecasts for {task}.")
    rows = rows.with_columns(pl.col(ROUND).max().over(keys))
    return rows.pivot(MODEL, index=[*keys, ROUND], values="value").sort(keys)


def _with_outcomes(
    wide: pl.DataFrame, hub: Path, time: str, series: list[str], notes: list[str]
) -> pl.DataFrame:
    tasks = wide.select(pl.col(time).cast(pl.String), *series)
    found = []
    for source, outcomes in read_outcomes(hub, time, series):
        for name in series:
            if name not in outcomes.columns and tasks[name].n_unique() > 1:
                raise InputError(f"{source}: has no column {quoted(name)} to tell series apart.")
        outcomes = outcomes.with_columns(pl.col(time).str.head(10))
        found.append(tasks.join(outcomes, outcomes.columns[:-1], "left", maintain_order="left"))
        notes.append(f"Took outcomes from {source.relative_to(hub).as_posix()}.")
    return wide.with_columns(pl.coalesce(pl.lit(part["y"]) for part in found).alias(TARGET))


def _least_safe_delay(wide: pl.DataFrame, time: str, issued: str) -> int:
    steps = wide[time].unique().sort()
    shown = steps.search_sorted(wide[issued], "right").to_numpy().astype(np.int64)
    return max(int((shown - steps.search_sorted(wide[time]).to_numpy()).max()), 0)


def _model_output(hub: Hub, combined: NDArray[np.float64]) -> pl.DataFrame:
    """One value for each row of the hub's table, with its round. NaN gives no row."""
    if np.shape(combined) != (hub.table.height,):
        raise hub.table.error(None, None, f"needs {hub.table.height:,} values, one for each row")
    return hub.table.frame.select(
        *hub.task_ids,
        hub.rounds,
        output_type=pl.lit("quantile"),
        output_type_id=QUANTILE,
        value=pl.Series(combined, dtype=pl.Float64),
    ).drop_nans("value")


def check_model_id(model_id: str) -> None:
    if not _MODEL_ID.fullmatch(model_id):
        raise InputError(
            f"A hub's model id is TEAM-MODEL in letters, digits and _, not {quoted(model_id)}."
        )


def write_submission(
    hub: Hub, combined: NDArray[np.float64], folder: PathLike, model_id: str
) -> list[Path]:
    """Write FOLDER/<model_id>/<round_id>-<model_id>.csv for each round, and list the files."""
    check_model_id(model_id)
    place = Path(folder) / model_id
    rounds = _model_output(hub, combined).partition_by(ROUND, as_dict=True, include_key=False)
    files = {place / f"{round_id}-{model_id}.csv": rows for (round_id,), rows in rounds.items()}
    try:
        place.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(place, error) from None
    write_tables(files)
    return list(files)
