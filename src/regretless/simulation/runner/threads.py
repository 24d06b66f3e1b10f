"""Playing a plan on threads, with progress and a prompt stop."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor

from regretless.simulation.runner.plan import Plan, Runs

_log = logging.getLogger(__name__)

_QUIET_SECONDS = 1.0
_SECONDS_A_LINE = 5.0


def play_all(plan: Plan, threads: int | None, progress: bool) -> Runs:
    """The result is the same for any number of threads."""
    threads = 1 if plan.calls_python else min(threads or _processors(), plan.runs)
    stopped, lock, played = threading.Event(), threading.Lock(), 0
    total = plan.runs * plan.rounds * len(plan.setups)

    with _progress_reporter() if progress else contextlib.nullcontext(None) as show:

        def on_progress(rounds: int) -> None:
            nonlocal played
            if stopped.is_set():
                raise CancelledError
            if show:
                with lock:
                    played += rounds
                    show(played / total)

        if threads == 1:
            return plan.play(range(plan.runs), on_progress)
        ranges = plan.parts(threads)
        with ThreadPoolExecutor(threads) as pool:
            try:
                return Runs.joined(
                    list(pool.map(lambda runs: plan.play(runs, on_progress), ranges))
                )
            finally:
                stopped.set()


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def _progress_reporter() -> Iterator[Callable[[float], None]]:
    """Nothing for quick work; then a bar in a terminal or notebook, and log lines elsewhere."""
    due = time.monotonic() + _QUIET_SECONDS
    draw: Callable[[float], float] | None = None

    def show(share: float) -> None:
        nonlocal due, draw
        if time.monotonic() >= due:
            draw = draw or _display(closing)
            due = time.monotonic() + draw(share)

    with contextlib.ExitStack() as closing:
        yield show


def _display(closing: contextlib.ExitStack) -> Callable[[float], float]:
    """A function that shows the share done, and returns the seconds until it should again."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)

    def write(share: float) -> float:
        _log.info("Simulating: %.0f%% done.", 100 * share)
        return _SECONDS_A_LINE

    if not console.is_terminal and not console.is_jupyter:
        return write
    bar = closing.enter_context(Progress(console=console, transient=True, redirect_stdout=False))
    task = bar.add_task("Simulating", total=1.0)

    def draw(share: float) -> float:
        bar.update(task, completed=share)
        return 0.1

    return draw
