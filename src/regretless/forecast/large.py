"""The two ways to combine a table without holding it: in batches, and on a cluster."""

import contextlib
import logging
import os
from pathlib import Path

from regretless.core.cluster import connected
from regretless.core.errors import InputError
from regretless.forecast.outputs import Outputs
from regretless.forecast.pieces import NeedsAllRows, Survey, survey
from regretless.forecast.request import Request
from regretless.forecast.scores import Scores, score
from regretless.forecast.sources import is_hub
from regretless.forecast.streaming import stream
from regretless.tables import Dataset, appending, open_dataset, replacing_folder

LARGE_CELLS = 50_000_000
"""From here on the command streams a table unasked."""

_log = logging.getLogger(__name__)


def in_batches(request: Request) -> Scores | None:
    """None if the table is to be read whole instead."""
    dataset = _dataset(request.data)
    if not request.stream and not (dataset and dataset.height * len(dataset.schema) >= LARGE_CELLS):
        return None
    try:
        return _streamed(request, dataset)
    except NeedsAllRows as reason:
        if request.stream:
            raise InputError(f"Cannot stream the table, because {reason}.") from None
        _log.info("Reading the whole table into memory, because %s.", reason)
        return None


def on_cluster(request: Request) -> Scores:
    try:
        if request.stream:
            raise InputError("Give --stream or --scheduler, not both.")
        dataset, found = _surveyed(request, _dataset(request.data))
        with connected(request.scheduler) as client, contextlib.ExitStack() as drafts:
            from regretless.forecast.spreading import spread_panel

            folders = {
                name: drafts.enter_context(replacing_folder(path))
                for name, path in request.destinations.tables.items()
            }
            standing = spread_panel(client, dataset, found, folders)
            return score(found.roles, standing, found.notes, None, request.switches)
    except NeedsAllRows as reason:
        raise InputError(f"Cannot spread the table over a cluster, because {reason}.") from None


def _streamed(request: Request, dataset: Dataset | None) -> Scores:
    paths = request.destinations.tables
    if any(Path(path).suffix.lower() == ".xlsx" for path in paths.values()):
        raise NeedsAllRows("a workbook is written all at once")
    dataset, found = _surveyed(request, dataset)
    with appending(paths.values()) as append_to:

        def write(outputs: Outputs) -> None:
            for name, table in outputs.tables(paths).items():
                append_to[paths[name]](table)

        standing = stream(dataset, found, write, weights="weights" in paths)
        scores = score(found.roles, standing, found.notes, None, request.switches)
    if scores.hindsight.lacked_rows:
        scores.notes.append("The table was read in batches; --no-stream reads it whole.")
    return scores


def _dataset(data: object) -> Dataset | None:
    if not isinstance(data, str | os.PathLike) or str(data) == "-" or is_hub(data):
        return None
    return open_dataset(data)


def _surveyed(request: Request, dataset: Dataset | None) -> tuple[Dataset, Survey]:
    if dataset is None:
        raise NeedsAllRows("it is not the path of a Parquet file, or of a folder of them")
    if request.outcomes is not None:
        raise NeedsAllRows("its outcomes are given apart from it")
    for flag in ("report", "state"):
        if getattr(request.destinations, flag) is not None:
            raise NeedsAllRows(f"--{flag} needs all rows at once")
    found = survey(dataset, request.options, request.reading, request.experts, request.ignore)
    return dataset, found
