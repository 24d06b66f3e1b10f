"""Logged decisions as arrays, checked."""

import dataclasses
import json
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from regretless.core.errors import InputError, quoted
from regretless.core.figures import counted
from regretless.core.protocol import Indices, Vector
from regretless.tables import Table

LEAST_PROBABILITY = 1e-50
EXPERIMENT_COLUMNS = {"id", "arm", "probability", "reward", "status", "eligible", "context"}
"""A table with these columns is the log of a live experiment."""


@dataclasses.dataclass(frozen=True)
class Log:
    table: Table
    rows: Indices
    """Where each decision is in `table`."""
    arms: list[str]
    played: Indices
    rewards: Vector
    probabilities: Vector
    eligible_sets: NDArray[np.bool_]
    """Each distinct set of eligible arms, as a mask over `arms`."""
    set_of_row: Indices
    """Which of `eligible_sets` each decision chose from."""

    @property
    def from_experiment(self) -> bool:
        return EXPERIMENT_COLUMNS.issubset(self.table.columns)

    def only(self, keep: NDArray[np.bool_]) -> "Log":
        per_row = ("rows", "played", "rewards", "probabilities", "set_of_row")
        return dataclasses.replace(self, **{name: getattr(self, name)[keep] for name in per_row})

    def check(self, valid: NDArray[np.bool_], values: Vector, column: str, rule: str) -> None:
        """Refuse the first row that is not `valid`."""
        if not valid.all():
            first = int(valid.argmin())
            found = "an empty cell" if np.isnan(values[first]) else f"{values[first]:g}"
            raise self.table.error(int(self.rows[first]), column, f"{rule}, not {found}")


def read_log(table: Table, arm: str, reward: str, probability: str, warnings: list[str]) -> Log:
    """The decisions of `table` whose reward is known."""
    roles = {"arm": arm, "reward": reward, "probability": probability}
    if len({_column(table, role, name) for role, name in roles.items()}) < 3:
        raise InputError("The arm, the reward and the probability must be three different columns.")
    names = _as_text(table.labels(arm))
    arms = names.unique(maintain_order=True).to_list()
    eligible_sets, set_of_row = np.ones((1, len(arms)), np.bool_), np.zeros(table.height, np.int64)
    played = names.cast(pl.Enum(arms)).to_physical().to_numpy().astype(np.int64)
    columns = (table.numbers(reward), table.numbers(probability))
    log = Log(table, np.arange(table.height), arms, played, *columns, eligible_sets, set_of_row)
    usable = (log.probabilities >= LEAST_PROBABILITY) & (log.probabilities <= 1)
    log.check(usable, log.probabilities, probability, "a probability must be above 0 and at most 1")
    if log.from_experiment:
        log = _settled(_with_eligible_sets(log), warnings)
    missing = np.isnan(log.rewards)
    if missing.all():
        raise table.error(None, reward, "no decision has its reward yet")
    if missing.any():
        warnings.append(
            f"Left out {counted(int(missing.sum()), 'decision')} with no reward. If no reward "
            "means no click, every estimate is too high: record those as 0."
        )
    return log.only(~missing)


def _column(table: Table, role: str, name: str) -> str:
    try:
        return table.find(name)
    except InputError as error:
        if name != role:
            raise
        raise InputError(f"{error} Name the {role}'s column with --{role}.") from None


def _as_text(labels: pl.Series) -> pl.Series:
    if labels.dtype.is_float() and (labels % 1 == 0).all() and (labels.abs() < 2**53).all():
        labels = labels.cast(pl.Int64)
    return labels.cast(pl.String)


def _with_eligible_sets(log: Log) -> Log:
    cells = log.table.labels("eligible").cast(pl.String)
    firsts = cells.arg_unique().to_list()
    offered = [from_json(log.table, row, "eligible", cells[row], list) for row in firsts]
    arms = list(dict.fromkeys([*log.arms, *(str(arm) for eligible in offered for arm in eligible)]))
    eligible_sets = np.array([np.isin(arms, list(map(str, eligible))) for eligible in offered])
    set_of_row = cells.cast(pl.Enum(cells.gather(firsts))).to_physical().to_numpy().astype(np.int64)
    if not (among := eligible_sets[set_of_row, log.played]).all():
        raise log.table.error(int(among.argmin()), "eligible", "the arm played is not among these")
    return dataclasses.replace(log, arms=arms, eligible_sets=eligible_sets, set_of_row=set_of_row)


def _settled(log: Log, warnings: list[str]) -> Log:
    """Without the decisions whose wait goes on: of those, only the quick clicks have a reward."""
    waiting = (log.table.labels("status").cast(pl.String) == "waiting").to_numpy()
    if waiting.any():
        warnings.append(f"Left out {counted(int(waiting.sum()), 'decision')} still waiting.")
    return log.only(~waiting)


def from_json(table: Table, row: int, column: str, cell: Any, kind: Any) -> Any:
    try:
        value = json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, kind):
        what = "list" if kind is list else "object"
        raise table.error(row, column, f"must be a JSON {what}, not {quoted(cell)}")
    return value
