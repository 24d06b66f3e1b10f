"""Matching today's table with what a daily run remembers."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from regretless.core.errors import listed
from regretless.core.figures import counted
from regretless.forecast.inputs.batch import TimeError
from regretless.forecast.inputs.roles import POINT
from regretless.forecast.inputs.rows import LABEL_SEPARATOR, Rows
from regretless.forecast.options import Options
from regretless.forecast.runners.daily.identity import identity_of, moment_of, track_of
from regretless.forecast.runners.daily.memory import Memory
from regretless.tables import Table


@dataclass
class Matched:
    held: Rows | None
    """With today's outcomes. `unscored` is false for a row that had its outcome before, and `row`
    is null for such a row, or one that is not in today's table."""
    new: Rows
    counts: dict[str, int]
    notes: list[str] = field(default_factory=list)


def match(rows: Rows, memory: Memory | None, options: Options, table: Table) -> Matched:
    # A tool may write the id 7 as 7.0 on another day.
    labels = pl.col(rows.present("series", "horizon")).cast(pl.String)
    index = rows.index.with_columns(
        labels.str.replace_all(rf"(\d)\.0+({LABEL_SEPARATOR}|$)", "$1$2"),
        level=pl.col("level") if rows.present("level") else pl.lit(POINT, pl.Float64),
        place=pl.int_range(pl.len()),
    )
    is_new = _is_later_than_any_seen(index, memory, options)
    new, notes = _without_placeholders(index.filter(is_new), rows, options)
    fresh = Rows(new.drop("place"), rows.forecasts[new["place"].to_numpy()])
    counts = {"new": new["row"].n_unique(), "received": 0, "skipped": 0, "revised": 0}
    if memory is None:
        if not len(fresh):
            raise table.error(None, None, "no row has a forecast or an outcome yet")
        return Matched(None, fresh, counts, notes)

    if options.series:
        joining = new.join(memory.recent, "series", "anti")["series"].unique().sort()
        notes += [f"New series: {listed(joining)}."] if len(joining) else []
    identity, old = identity_of(options), index.filter(~is_new)
    held, given = memory.held.index, old.select(*identity, "row", "place", given="outcome")
    repeats = given.join(held, identity, "semi")
    if (repeats := repeats.filter(repeats.select(identity).is_duplicated())).height:
        raise TimeError("two rows for one time. Remove one", *repeats.sort(identity)["row"][:2])
    held = held.join(given, identity, "left", maintain_order="left").with_columns(
        slot=pl.int_range(pl.len()), unscored=pl.col("outcome").is_nan()
    )
    waiting = held.filter("unscored", pl.col("row").is_not_null())
    counts["received"] = waiting.filter(pl.col("given").is_not_nan())["row"].n_unique()
    counts["skipped"] = old["row"].n_unique() - waiting["row"].n_unique()
    filled = Rows(_with_todays_outcomes(held), memory.held.forecasts)
    matched = Matched(filled, fresh, counts, notes)
    _notice_changes(matched, given.join(waiting, identity, "anti"), memory, options, table)
    before = memory.held.forecasts[waiting["slot"].to_numpy()]
    now = rows.forecasts[waiting["place"].to_numpy()]
    if changed := int((~np.isnan(now) & (now != before)).any(axis=1).sum()):
        matched.notes.append(
            f"The experts' forecasts changed in {counted(changed, 'waiting row')}; "
            "the combined forecast stays as it was first issued."
        )
    return matched


def _is_later_than_any_seen(
    index: pl.DataFrame, memory: Memory | None, options: Options
) -> pl.Series:
    if memory is None:
        return pl.repeat(True, index.height, eager=True)
    track = track_of(options)
    latest = memory.recent.group_by(track).last()
    latest = index.select(track).join(latest, track, "left", maintain_order="left")
    is_new = index["time"] > latest["time"]
    if options.issued is not None:
        is_new = (index["issued"] > latest["issued"]) | (
            index["issued"] == latest["issued"]
        ) & is_new
    return is_new.fill_null(True)


def _without_placeholders(
    new: pl.DataFrame, rows: Rows, options: Options
) -> tuple[pl.DataFrame, list[str]]:
    """Leave for another day the last rows of a track that have nothing in them but their dates."""
    is_filled = ~np.isnan(np.fmax.reduce(rows.forecasts, axis=1)) | ~np.isnan(rows["outcome"])
    new = new.with_columns(is_filled=is_filled[new["place"].to_numpy()])
    moment = pl.col(moment_of(options)[0])
    is_due = (moment <= moment.filter("is_filled").max()).over(track_of(options))
    due = new.filter(is_due).drop("is_filled")
    put_off = new["row"].n_unique() - due["row"].n_unique()
    return due, [
        f"Left {counted(put_off, 'empty row')} at the end for a later run."
    ] if put_off else []


def _with_todays_outcomes(held: pl.DataFrame) -> pl.DataFrame:
    return held.with_columns(
        outcome=pl.when("unscored").then(pl.coalesce("given", "outcome")).otherwise("outcome"),
        row=pl.when("unscored").then("row"),
    ).drop("given", "place")


def _notice_changes(
    matched: Matched, skipped: pl.DataFrame, memory: Memory, options: Options, table: Table
) -> None:
    track, moment, identity = track_of(options), moment_of(options), identity_of(options)
    columns = [*identity, "outcome"]
    remembered = pl.concat([memory.recent.select(columns), memory.held.index.select(columns)])
    remembered = remembered.unique(identity)
    differs = pl.col("given").is_not_nan() & pl.col("outcome").is_not_nan()
    differs &= (pl.col("given") - pl.col("outcome")).abs() > 1e-12 * pl.col("outcome").abs()
    revised = skipped.join(remembered, identity).filter(differs).sort("row")
    matched.counts["revised"] = revised["row"].n_unique()
    if revised.height:
        row, was, now = revised.select("row", "outcome", "given").row(0)
        matched.notes.append(
            f"{counted(matched.counts['revised'], 'outcome')} revised, first in "
            f"{table.row_name(row)} ({was:.13g}, now {now:.13g}). An outcome is learned only "
            "once: to use the revisions, replay the whole table with a new --state file."
        )
    oldest = memory.recent.group_by(track).agg(oldest=pl.col(moment[0]).min())
    unseen = skipped.join(remembered, identity, "anti").join(oldest, track)
    if (unseen := unseen.filter(pl.col(moment[0]) >= pl.col("oldest"))).height:
        matched.notes.append(
            f"{counted(unseen['row'].n_unique(), 'skipped row')} never forecast, first "
            f"{table.row_name(unseen['row'].sort()[0])}: later rows were forecast before. To "
            "include them, replay the whole table with a new --state file."
        )
