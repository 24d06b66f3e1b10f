"""Playing a plan on a Dask cluster, a range of runs to a task."""

import contextlib
import threading
from dataclasses import replace
from typing import Any

from regretless.core.cluster import Scheduler, connected, spread, threads_of
from regretless.core.errors import InputError
from regretless.simulation.runner.plan import Plan, Runs

_LEAST_PARTS = 16
"""So that workers who join late find work."""
_python_code = threading.Lock()


def play_on_cluster(plan: Plan, scheduler: Scheduler) -> Runs:
    with connected(scheduler) as client:
        # Sent once, as a task's result: unlike scattered data, that outlives a worker.
        payload = client.submit(bytes, _serialised(plan), pure=False)
        parts = plan.parts(threads_of(client), least=_LEAST_PARTS)
        return Runs.joined(spread(client, _play, [[payload, runs] for runs in parts]))


def _serialised(plan: Plan) -> bytes:
    """Deserialised inside a task, so that a class which a worker lacks fails that task alone."""
    from distributed.protocol.serialize import serialize_bytes

    setups = [replace(setup, handle=None) for setup in plan.setups]
    try:
        return bytes(serialize_bytes(replace(plan, setups=setups), on_error="raise"))
    except TypeError as error:
        raise InputError(
            "A learner or the environment holds something that Dask cannot send to its workers: "
            f"{error.__cause__ or error}."
        ) from None


def _play(task: list[Any]) -> Runs:
    from distributed.protocol.serialize import deserialize_bytes

    payload, runs = task
    try:
        plan: Plan = deserialize_bytes(payload)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"A worker lacks your learner's or environment's code: {error}. "
            "Install it there, or send its file with the client's upload_file."
        ) from None
    with _python_code if plan.calls_python else contextlib.nullcontext():
        return plan.play(runs)
