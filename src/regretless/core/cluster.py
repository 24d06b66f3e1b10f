"""Running independent tasks on a Dask cluster. Placing them and retrying them is Dask's work."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from regretless.core.errors import InputError, quoted
from regretless.core.extras import require

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client"
"""A scheduler's address, or a client that is connected to one."""

Task = TypeVar("Task")
Result = TypeVar("Result")

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def connected(scheduler: Scheduler) -> Iterator[Any]:
    """A client whose workers run this version. One that was passed in is left open."""
    require("dask", "--scheduler")
    from distributed import Client

    with contextlib.ExitStack() as closing:
        client: Any = scheduler
        if isinstance(scheduler, str) and scheduler.strip():
            client = closing.enter_context(_client_at(scheduler))
        if not isinstance(client, Client) or client.status != "running":
            raise InputError(
                f"--scheduler is an address or an open Dask client, not {quoted(scheduler)}."
            )
        _check_workers(client)
        yield client


def _client_at(address: str) -> Any:
    from distributed import Client

    # Made in two steps, as one that fails to connect must be closed, or it stalls Python's exit.
    client: Any = Client.__new__(Client)
    try:
        client.__init__(address, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        with contextlib.suppress(Exception):
            client.close()
        raise InputError(f"No Dask scheduler at {quoted(address)}: {error}") from None
    return client


def threads_of(client: Any) -> int:
    """How many tasks the cluster can run at once; 1 while it has no workers."""
    return max(sum(client.nthreads().values()), 1)


def spread(client: Any, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """`function` of each task, in order. A task whose worker dies is run again."""
    return gathered(client, [client.submit(function, task, pure=False) for task in tasks])


def gathered(client: Any, futures: list[Any]) -> list[Any]:
    """Their results. If one fails, the rest are cancelled."""
    from distributed import KilledWorker

    try:
        results: list[Any] = client.gather(futures)
    except KilledWorker:
        raise InputError(
            "One task brought down each worker that ran it. Give the workers more memory."
        ) from None
    except CancelledError:
        raise InputError("The Dask scheduler went away, or called the work off.") from None
    finally:
        if client.status == "running":
            client.cancel(futures)
    return results


def _check_workers(client: Any) -> None:
    import importlib.metadata

    ours = importlib.metadata.version("regretless")
    versions = client.run(importlib.metadata.version, "regretless", on_error="return")
    if not versions:
        _log.info("The cluster has no workers yet; waiting for some.")
    for worker, theirs in versions.items():
        # A worker that has just died gives another error, and Dask will work around it.
        if isinstance(theirs, ImportError):
            raise InputError(f"Install regretless {ours} on the worker {worker}.")
        if isinstance(theirs, str) and theirs != ours:
            raise InputError(f"The worker {worker} has regretless {theirs}, but this is {ours}.")
