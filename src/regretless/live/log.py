"""An experiment's log as a frame."""

import json

import polars as pl
from polars import col

from regretless.live.repository import Repository

_STORED = pl.Schema(
    {
        **dict.fromkeys(["serial", "experiment"], pl.Int64()),
        "id": pl.String(),
        **dict.fromkeys(["time", "version"], pl.Int64()),
        "arm": pl.String(),
        "probability": pl.Float64(),
        **dict.fromkeys(["eligible", "context"], pl.String()),
        "due": pl.Int64(),
        "reward": pl.Float64(),
        "reward_time": pl.Int64(),
        "late": pl.Boolean(),
        **dict.fromkeys(["learned", "uncounted"], pl.Int64()),
    }
)


def log_frame(repository: Repository) -> pl.DataFrame:
    with repository.database.connect() as connection:
        parts = [
            pl.DataFrame(list(zip(*rows, strict=True)), _STORED, orient="col")
            for rows in repository.rows(connection).partitions(50_000)
        ]
        snapshot = repository.current(connection)
    stored = pl.concat([pl.DataFrame(schema=_STORED), *parts])
    names_by_mask = {
        mask: json.dumps(snapshot.names(int(mask, 16)), ensure_ascii=False)
        for mask in stored["eligible"].unique()
    }
    on_time, learned = col("late").eq_missing(False), col("learned").is_not_null()
    default = pl.lit(repository.settings.default_reward, pl.Float64)
    utc = pl.Datetime("us", "UTC")
    return stored.select(
        "id",
        col("time").cast(utc),
        "arm",
        "probability",
        pl.when(on_time).then("reward").when(learned).then(default).alias("reward"),
        status=pl.when(col("due").is_not_null())
        .then(pl.lit("waiting"))
        .when(on_time)
        .then(pl.lit("rewarded"))
        .when("late")
        .then(pl.lit("late"))
        .when(learned)
        .then(pl.lit("defaulted"))
        .otherwise(pl.lit("open")),
        late_reward=pl.when("late").then("reward"),
        reward_time=col("reward_time").cast(utc),
        learned="learned",
        version="version",
        eligible=col("eligible").replace(names_by_mask),
        context="context",
    )
