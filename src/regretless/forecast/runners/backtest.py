"""A backtest: the whole table as one batch."""

import functools
from pathlib import Path

from regretless.forecast.engine.state import advance, start, totals_of
from regretless.forecast.inputs.batch import read_batch
from regretless.forecast.inputs.roles import assign_roles
from regretless.forecast.inputs.sources import Source, open_source
from regretless.forecast.options import Options, RunOptions
from regretless.forecast.output.columns import Columns
from regretless.forecast.output.files import write_files
from regretless.forecast.output.run import Run
from regretless.tables import Hub


def backtest(source: Source, options: Options, how: RunOptions, keep_weights: bool) -> Run:
    table, options, hub = open_source(source, options)
    ignore = how.ignore
    # A hub may already hold our own submissions, which are no expert.
    if (
        how.experts is None
        and how.submission
        and (ours := Path(how.submission).name) in table.kinds
    ):
        ignore = [*(ignore or ()), ours]
    roles = assign_roles(table, options, how.experts, ignore)
    state = start(roles.options, roles.experts)
    batch = read_batch(table, roles)
    state, issued = advance(state, batch, keep_weights=keep_weights)
    totals = functools.partial(totals_of, state)
    run = Run(roles, table.notes, totals, how.switches, Columns(batch, issued), has_every_row=True)
    write(run, how, hub)
    return run


def write(run: Run, how: RunOptions, hub: Hub | None = None) -> None:
    page = None
    if how.report is not None:
        from regretless.forecast.report.page import page_of

        page = page_of(run).html()
    write_files(how, run.columns, page, hub)
