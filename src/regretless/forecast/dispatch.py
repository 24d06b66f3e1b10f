"""Carrying out a request: as a backtest, as a daily run, in batches or on a cluster."""

from regretless.core.errors import InputError
from regretless.core.files import PathLike
from regretless.forecast import daily, large, running
from regretless.forecast.job import Job, prepare
from regretless.forecast.memory import Memory, StateFile, write_state
from regretless.forecast.options import Options
from regretless.forecast.request import Request
from regretless.forecast.roles import assign_roles
from regretless.forecast.scores import Scores
from regretless.forecast.sources import open_source
from regretless.tables import Hub, nixtla


def carry_out(request: Request) -> Scores:
    """A `Run`, unless the table was taken in pieces and its rows are gone."""
    destinations = request.destinations
    destinations.check(request.data, in_parts=request.scheduler is not None)
    if request.scheduler is not None:
        return large.on_cluster(request)
    if request.stream is not False and (scores := large.in_batches(request)):
        return scores
    if destinations.state is not None:
        return _daily_run(request, destinations.state)
    job, hub = _read(request, request.options, None)
    run = running.backtest(job, weights=request.keep_weights, switches=request.switches)
    destinations.write(run, hub)
    return run


def _daily_run(request: Request, path: PathLike) -> running.Run:
    with daily.opened(path) as stored:
        memory = stored.after if stored else None
        if request.redo:
            memory = daily.before_last_run(stored, path)
        options = daily.continuing(request.options, memory, path) if memory else request.options
        job, hub = _read(request, options, memory)
        digest = daily.table_digest(job.rows, job.experts)
        is_repeat = stored is not None and stored.table_digest == digest
        before = stored.before if stored and is_repeat else memory
        run, after = running.carry_on(
            job,
            before,
            weights=request.keep_weights,
            switches=request.switches,
            expire=request.expire,
        )
        if is_repeat:
            run.notes.append("This table was the last run's, which is repeated; the state stays.")
        elif stored and request.redo:
            run.notes.append(daily.on_redoing(stored.after, after))
        elif stored is None:
            run.notes.append(f"Started a new state in {path}.")
        # The state comes last, so that a run that dies before it can be repeated.
        request.destinations.write(run, hub)
        if not is_repeat:
            write_state(path, StateFile(before, digest, after))
        return run


def _read(request: Request, options: Options, memory: Memory | None) -> tuple[Job, Hub | None]:
    table, options, hub = open_source(request.data, request.outcomes, options, request.reading)
    state = request.destinations.state
    if state and not memory and options.target is None and not nixtla.is_cross_validation(table):
        raise InputError(
            f"{state}: there is no such state yet. To start one, name the outcomes with --target."
        )
    experts, ignore, known = request.experts, request.ignore, memory.experts if memory else []
    if memory is not None:
        experts, ignore = daily.todays_choice(table, memory, experts, ignore)
    # A hub may already hold our own submissions, which are no expert.
    if experts is None and (ours := request.destinations.model_id) in table.columns:
        ignore = [*(ignore or ()), str(ours)]
    return prepare(table, assign_roles(table, options, experts, ignore, known)), hub
