"""Replaying a table in batches. Between two, only the learners and the unlearned rows are held."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from regretless.forecast.issuing import Issued, Learners, issue, no_learners
from regretless.forecast.job import Job
from regretless.forecast.options import Options
from regretless.forecast.outputs import Outputs
from regretless.forecast.pieces import NeedsAllRows, Survey, batch_rows
from regretless.forecast.remembering import held_over
from regretless.forecast.rows import Rows
from regretless.forecast.standing import Counts, Standing, standing_after, why_unproven
from regretless.forecast.totals import Totals, total_up
from regretless.tables import Dataset


@dataclass
class _Stream:
    learners: Learners
    counts: Counts
    held: Rows | None = None
    totals: Totals | None = None
    unproven: str | None = None

    def advance(self, job: Job, *, weights: bool) -> Issued:
        options = job.options
        with job.placing_errors():
            rows = self._after_held(job)
            issued = issue(rows, job.experts, options, weights=weights, earlier=self.learners)
        self.learners, self.held = held_over(issued, issued.schedule.unrevealed())
        # A held row was scored with its own batch.
        only_new = pl.when(pl.col("row").is_null()).then(np.nan).otherwise("outcome")
        totals = total_up(issued.rows.with_columns(outcome=only_new), options)
        self.totals = self.totals + totals if self.totals else totals
        self.counts += job.counts(issued)
        self.unproven = self.unproven or why_unproven(issued, options)
        return issued

    def _after_held(self, job: Job) -> Rows:
        rows = job.rows.with_columns(slot=pl.lit(None, pl.Int64))
        if job.options.time is None:
            rows = rows.with_columns(time=(pl.col("row") + self.counts.rows).cast(pl.Float64))
        if self.held is None:
            return rows
        _check_order(self.held, rows, job.options)
        held = self.held.index.with_columns(slot=pl.int_range(pl.len()))
        return Rows(
            pl.concat([held, rows.index], how="diagonal"),
            np.concatenate([self.held.forecasts, rows.forecasts]),
        )


def stream(
    dataset: Dataset, survey: Survey, write: Callable[[Outputs], None], *, weights: bool
) -> Standing:
    roles, options = survey.roles, survey.roles.options
    if options.time is None and (options.pool or options.quantile):
        raise NeedsAllRows("without --time, nothing says which rows belong to one moment")
    moment = options.issued or options.time
    [stored] = survey.as_stored([moment], dataset) if moment else [None]
    state = _Stream(no_learners(options, roles.experts), Counts())
    with ThreadPoolExecutor(1) as reader:
        upcoming = reader.submit(_whole_moments, dataset, stored, 0, batch_rows(dataset))
        while True:
            cells, start = upcoming.result(), state.counts.rows
            end = start + cells.height
            # Held rows go through every batch, which must dwarf them for the work to be linear.
            rows = max(batch_rows(dataset), 2 * len(state.held or ()))
            upcoming = reader.submit(_whole_moments, dataset, stored, end, rows)
            job = survey.job(cells, range(start, end))
            issued = state.advance(job, weights=weights)
            write(Outputs(job, issued))
            if state.totals and end == dataset.height:
                return standing_after(issued, roles, state.counts, state.totals, state.unproven)
            del cells, job, issued


def _whole_moments(dataset: Dataset, moment: str | None, start: int, rows: int) -> pl.DataFrame:
    """About so many rows, cut where the moment changes: its levels and horizons stay together."""
    cells = dataset.piece(start, rows).read()
    if moment is None or start + rows >= dataset.height:
        return cells
    changes = cells[moment].ne_missing(cells[moment].tail(1)).arg_true()
    if changes.is_empty():
        return _whole_moments(dataset, moment, start, 2 * rows)
    return cells.head(changes[-1] + 1)


def _check_order(held: Rows, new: Rows, options: Options) -> None:
    """Series that learn apart need be in order only each with itself."""
    moment = pl.col(new.present("issued", "time")[0])
    by = (pl.col("series") if options.series and not options.pool else pl.lit(0)).alias("series")
    latest = held.index.group_by(by).agg(latest=moment.max())
    earliest = new.index.group_by(by).agg(earliest=moment.min())
    if latest.join(earliest, "series").filter(pl.col("earliest") <= pl.col("latest")).height:
        raise NeedsAllRows(f"its rows are not in order of {options.issued or options.time!r}")
