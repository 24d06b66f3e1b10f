"""A panel on a Dask cluster, in three steps that each run on the workers.

Pieces of the files are read and dealt out by series into shards. Each shard is replayed as any
table is. Its results go back to the pieces that they came from, and so keep the input's order.
"""

import functools
import operator
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from dask.delayed import delayed
from dask.sizeof import sizeof

from regretless.core.cluster import gathered, spread, threads_of
from regretless.forecast.outputs import Outputs
from regretless.forecast.pieces import NeedsAllRows, Survey
from regretless.forecast.running import from_scratch
from regretless.forecast.standing import Standing
from regretless.tables import Dataset, part_name, write_tables

_MOST_TASK_CELLS = 24_000_000
_TASKS_A_THREAD = 3
# Our own columns. No name of the user's can clash, as only stripped names are in use by then.
_ROW, _SHARD, _SIZE = " row", " shard", " size"

Folders = Mapping[str, Path]
"""Where to write each of `Outputs.tables`."""
Parts = dict[str, pl.DataFrame]

# Dask moves and spills data by its size.
sizeof.register(pl.DataFrame)(pl.DataFrame.estimated_size)  # type: ignore[no-untyped-call]


def spread_panel(client: Any, dataset: Dataset, survey: Survey, folders: Folders) -> Standing:
    options = survey.roles.options
    if not options.series:
        raise NeedsAllRows("a cluster shares out series, and --series names none")
    if options.pool:
        raise NeedsAllRows("--pool has every series wait for the others")
    share = -(-dataset.height // (_TASKS_A_THREAD * threads_of(client)))
    size = max(min(share, _MOST_TASK_CELLS // len(dataset.schema)), 1)
    pieces = [dataset.piece(start, size) for start in range(0, dataset.height, size)]
    series = survey.as_stored(options.series, dataset)
    deals = _deals(spread(client, functools.partial(_census, series), pieces), size)

    hands = defaultdict(list)
    for piece, deal in zip(pieces, deals, strict=True):
        dealt = _task(_deal_out, survey, piece, deal)()
        for shard in deal[_SHARD].unique():
            hands[shard].append(dealt[shard])
    replay = _task(_replay_shard, survey, list(folders), size)
    shards = {shard: replay(hands[shard]) for shard in sorted(hands)}
    writes = [
        _task(_write_part, folders, number)([shards[s][1][number] for s in deal[_SHARD].unique()])
        for number, deal in enumerate(deals if folders else ())
    ]
    results = gathered(client, client.compute([shard[0] for shard in shards.values()] + writes))
    standing: Standing = functools.reduce(operator.add, results[: len(shards)])
    return standing


def _task(function: Any, *settings: object) -> Any:
    """Bound first, so that Dask does not take the settings apart to look for tasks in them."""
    return delayed(functools.partial(function, *settings), name=function.__name__, pure=False)


def _census(series: list[str], piece: Dataset) -> pl.DataFrame:
    keys = piece.read(series).rename(str.strip)
    return keys.group_by(keys.columns, maintain_order=True).len(_SIZE)


def _deals(censuses: list[pl.DataFrame], size: int) -> list[pl.DataFrame]:
    """For each piece, the shard of each of its series.

    Series fill the shards in the order in which they appear, so if the files are grouped by
    series, few rows move.
    """
    series = censuses[0].drop(_SIZE).columns
    rows = pl.col(_SIZE).cast(pl.Int64)
    sizes = pl.concat(censuses).group_by(series, maintain_order=True).agg(rows.sum())
    shards = sizes.select(*series, ((rows.cum_sum() - rows) // size).alias(_SHARD))
    return [census.drop(_SIZE).join(shards, series, nulls_equal=True) for census in censuses]


def _deal_out(survey: Survey, piece: Dataset, deal: pl.DataFrame) -> dict[int, pl.DataFrame]:
    cells = (
        piece.read()
        .rename(str.strip)
        .with_columns(pl.int_range(piece.first_row, piece.first_row + piece.height).alias(_ROW))
    )
    series = survey.roles.options.series
    dealt = cells.join(deal, series, nulls_equal=True, maintain_order="left")
    hands = dealt.partition_by(_SHARD, include_key=False, as_dict=True)
    return {shard: hand for (shard,), hand in hands.items()}


def _replay_shard(
    survey: Survey, wanted: list[str], size: int, hands: list[pl.DataFrame]
) -> tuple[Standing, dict[int, Parts]]:
    cells = pl.concat(hands)
    job = survey.job(cells.drop(_ROW), cells[_ROW])
    issued, standing = from_scratch(job, weights="weights" in wanted)
    tables = Outputs(job, issued).tables(wanted)
    by_piece, start = {}, 0
    for hand in hands:
        by_piece[hand[_ROW][0] // size] = {
            name: table.slice(start, hand.height).with_columns(hand[_ROW])
            for name, table in tables.items()
        }
        start += hand.height
    return standing, by_piece


def _write_part(folders: Folders, number: int, returned: list[Parts]) -> None:
    write_tables(
        {
            folder / part_name(number): pl.concat(parts[name] for parts in returned)
            .sort(_ROW)
            .drop(_ROW)
            for name, folder in folders.items()
        }
    )
