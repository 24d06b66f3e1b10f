"""Starting the service."""

import contextlib
import logging
import socket
import threading
from collections.abc import Callable

import uvicorn

from regretless.core.errors import InputError, quoted
from regretless.live.errors import Unavailable
from regretless.live.service.app import create_app
from regretless.live.service.guards import is_loopback
from regretless.live.store import Store

_log = logging.getLogger(__name__)


def serve(
    database: str, host: str, port: int, token: str | None, announce: Callable[[str], None]
) -> None:
    """Answer requests until interrupted. `announce` gets the address once they can be sent."""
    check_access(host, token)
    with _listener(host, port) as listener, Store(database) as store:
        stop = threading.Event()
        config = uvicorn.Config(create_app(store, token), log_level="warning", server_header=False)
        shown = f"[{host}]" if ":" in host else host
        listener.listen()
        announce(f"http://{shown}:{listener.getsockname()[1]}")
        for task in (_keep_settling, _keep_compiling):
            threading.Thread(target=task, args=(store, stop), daemon=True).start()
        try:
            uvicorn.Server(config).run([listener])
        finally:
            stop.set()


def check_access(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {quoted(host)}, so it needs a token: set "
            "REGRETLESS_TOKEN, or pass --token."
        )
    if token is not None and not (token and all("!" <= letter <= "~" for letter in token)):
        raise InputError("A token must be ASCII letters, digits or marks, with no spaces.")


def _listener(host: str, port: int) -> socket.socket:
    """Bound, but refusing connections until the service is ready for them."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming the protocol makes asyncio turn Nagle's delay off.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on {quoted(host)}, port {port}: {reason}.") from None
    return listener


def _keep_compiling(store: Store, stop: threading.Event) -> None:
    """Compile each experiment's policy beside the requests, which run it as Python till then."""
    done: set[str] = set()
    while not stop.wait(1.0):
        with contextlib.suppress(Unavailable):  # Requests report an outage.
            for name in set(store) - done:
                with contextlib.suppress(InputError):  # Its own requests report that.
                    store[name]._repository.policy.compile()
                    done.add(name)


def _keep_settling(store: Store, stop: threading.Event) -> None:
    """Learn as waits end even when no request comes, so that none meets a backlog."""
    while not stop.wait(1.0):
        with contextlib.suppress(Unavailable):  # Requests report an outage.
            for name in store:
                try:
                    store[name].settle()
                except (InputError, Unavailable) as error:  # The other experiments may be intact.
                    _log.warning("Experiment %r: %s", name, error)
