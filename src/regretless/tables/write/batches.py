"""Tables out, a batch of rows at a time. As with `write_tables`, none appears unless all can."""

import contextlib
import queue
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import polars as pl

from regretless.core.files import PathLike, cannot_write, is_stream, replacing
from regretless.tables.write.files import extension_of, standard_output, without_nan, write_frame

Append = Callable[[pl.DataFrame], None]


@contextlib.contextmanager
def appending(paths: Iterable[PathLike]) -> Iterator[dict[Any, Append]]:
    """A function for each path that adds rows to it. Workbooks cannot be written this way."""
    # Standard output is entered first and so written last, when the files are in place.
    ordered = sorted(paths, key=lambda path: str(path) != "-")
    with contextlib.ExitStack() as drafts, contextlib.ExitStack() as writers:
        yield {
            path: writers.enter_context(_writer(drafts.enter_context(_draft(path)), path))
            for path in ordered
        }


@contextlib.contextmanager
def _draft(path: PathLike) -> Iterator[IO[bytes]]:
    if str(path) != "-" and not is_stream(Path(path)):
        with replacing(path) as stream:
            yield stream
        return
    # Output to a pipe cannot be undone, so it is spooled until the whole run has succeeded.
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        with standard_output() if str(path) == "-" else replacing(path) as pipe:
            shutil.copyfileobj(spool, pipe)


@contextlib.contextmanager
def _writer(stream: IO[bytes], path: PathLike) -> Iterator[Append]:
    """Writing costs more than most rules, so it runs on its own thread, one batch behind."""
    frames: queue.Queue[pl.DataFrame | None] = queue.Queue(maxsize=1)

    def dequeued() -> Iterator[pl.DataFrame]:
        while (frame := frames.get()) is not None:
            yield frame

    def enqueue(frame: pl.DataFrame | None) -> None:
        while not writing.done():
            with contextlib.suppress(queue.Full):
                frames.put(frame, timeout=0.05)
                return
        writing.result()

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(_write_all, dequeued(), stream, path)
        try:
            yield enqueue
        finally:
            enqueue(None)
        writing.result()


def _write_all(frames: Iterator[pl.DataFrame], stream: IO[bytes], path: PathLike) -> None:
    if (first := next(frames, None)) is None:
        return
    extension = extension_of(path)
    try:
        if extension == ".parquet":
            _stream_parquet(first, frames, stream)
        else:
            write_frame(first, stream, extension, str(path))
            for frame in frames:
                write_frame(frame, stream, extension, str(path), header=False)
        stream.flush()  # A full disk must show before any draft takes its place.
    except OSError as error:
        raise cannot_write(path, error) from None


def _stream_parquet(first: pl.DataFrame, rest: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    def batches(*_: object) -> Iterator[pl.DataFrame]:
        yield without_nan(first)
        yield from map(without_nan, rest)

    try:
        pl.io.plugins.register_io_source(batches, schema=first.schema).sink_parquet(stream)
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).rpartition("IO error: ")[2]) from None
