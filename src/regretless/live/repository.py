"""Every read and write of one experiment.

Whatever changes the learner or the tally first locks the experiment's row, and only then rows of
the log. Deciding, and a reward within a wait, are single statements that take no such lock.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as given

from regretless.live import records
from regretless.live.database import Database
from regretless.live.policy import Policy
from regretless.live.records import Arm, Settings, Snapshot
from regretless.live.schema import (
    IS_UNCOUNTED,
    IS_WAITING,
    LEARNED,
    REWARDED,
    decisions,
    experiments,
    tallies,
)
from regretless.live.tally import Tally

BATCH = 500
"""The most decisions that one transaction settles or counts, so that no lock is held for long."""

Row = sa.Row[*tuple[Any, ...]]
_e, _d = experiments.c, decisions.c
_OF_EXPERIMENT, _BY_ID = _d.experiment == given("of"), _d.id == given("named")
_FOR_LEARNING = _d[
    "serial", "arm", "probability", "eligible", "context", "reward", "late", "learned"
]

_IS_NEW = _e.version != given("seen")
_CURRENT = sa.select(
    _e.version, _e.learned, sa.case((_IS_NEW, _e.arms)), sa.case((_IS_NEW, _e.state))
).where(_e.key == given("of"))
_LOCK = _CURRENT.with_for_update()
_ADVANCE = experiments.update().where(_e.key == given("of")).values(version=_e.version + 1)

_FIND = sa.select(decisions).where(_OF_EXPERIMENT, _BY_ID)
_UNREWARDED = decisions.update().where(_OF_EXPERIMENT, _BY_ID, _d.reward.is_(None))
_REWARD_AND_LEARN = _UNREWARDED.values(
    late=False, uncounted=_d.uncounted + REWARDED + LEARNED
).returning(*_FOR_LEARNING)
_REWARD_AND_WAIT = _UNREWARDED.values(
    late=sa.or_(_d.due.is_(None), _d.due <= given("now")), uncounted=_d.uncounted + REWARDED
).returning(_d.late)

_DUE = (
    sa.select(*_FOR_LEARNING)
    .where(_OF_EXPERIMENT, IS_WAITING, _d.due <= given("now"))
    .order_by(_d.due, _d.serial)
    .limit(BATCH)
    .with_for_update()
)
_SETTLE = (
    decisions.update()
    .where(_d.serial == given("row"))
    .values(due=None, uncounted=_d.uncounted + LEARNED)
)
_UNCOUNTED = (
    sa.select(
        *_d["serial", "time", "arm", "probability", "eligible", "reward", "late", "uncounted"]
    )
    .where(_OF_EXPERIMENT, IS_UNCOUNTED)
    .order_by(_d.time, _d.serial)
    .limit(BATCH)
    .with_for_update()
)
_COUNTED = (
    decisions.update().where(_d.serial.in_(given("rows", expanding=True))).values(uncounted=0)
)
_TALLY = sa.select(tallies.c.tally).where(tallies.c.experiment == given("of"))
_SAVE_TALLY = tallies.update().where(tallies.c.experiment == given("of"))
_FIRST_DUE = sa.select(_d.due).where(_OF_EXPERIMENT, IS_WAITING).order_by(_d.due).limit(1)
_FIRST_UNCOUNTED = sa.select(_d.time).where(_OF_EXPERIMENT, IS_UNCOUNTED).order_by(_d.time).limit(1)


class Repository:
    def __init__(self, database: Database, row: Row) -> None:
        self.database, self.settings = database, Settings.loaded(row.settings)
        self._snapshot = Snapshot(row.version, row.learned, row.arms, row.state)
        self.policy = Policy(self.settings, self._snapshot)
        self._key, self._of = row.key, {"of": row.key}
        self._insert = database.insert_new(decisions).returning(_d.serial)

    def current(self, connection: sa.Connection, *, lock: bool = False) -> Snapshot:
        """The newest committed state. It is fetched only if the cached one is out of date."""
        snapshot = self._snapshot
        asked = {"of": self._key, "seen": snapshot.version}
        row = connection.execute(_LOCK if lock else _CURRENT, asked).one()
        if row.version != snapshot.version:
            self._snapshot = snapshot = Snapshot(*row)
        return snapshot

    def find(self, connection: sa.Connection, decision_id: str) -> Row | None:
        return connection.execute(_FIND, {"of": self._key, "named": decision_id}).first()

    def append(self, connection: sa.Connection, decision: dict[str, Any]) -> bool:
        """Commit a decision, unless its id is taken."""
        with self.database.write_lock():
            return bool(
                connection.execute(self._insert, {"experiment": self._key, **decision}).all()
            )

    def reward(self, decision_id: str, reward: float) -> Row | None:
        """Commit the reward of a decision that has none. None if there is no such decision."""
        time = records.now()
        values = {"of": self._key, "named": decision_id, "reward": reward, "reward_time": time}
        if self.settings.wait is not None:
            with self.database.connect() as connection, self.database.write_lock():
                return connection.execute(_REWARD_AND_WAIT, values | {"now": time}).one_or_none()
        with self.database.transaction() as connection:
            snapshot = self.current(connection, lock=True)
            values["learned"] = snapshot.learned + 1
            if row := connection.execute(_REWARD_AND_LEARN, values).one_or_none():
                self._learn(connection, snapshot, [row])
            return row

    def change_arms(self, connection: sa.Connection, arms: Sequence[Arm], **more: str) -> None:
        connection.execute(_ADVANCE, {**self._of, "arms": json.dumps(arms), **more})

    def settle(self, until: int) -> bool:
        """Learn a batch of the decisions whose wait had ended by then. True if more may be left."""
        if self.settings.wait is None or not self._any_by(_FIRST_DUE, until):
            return False
        with self.database.transaction() as connection:
            snapshot = self.current(connection, lock=True)
            if rows := connection.execute(_DUE, {**self._of, "now": until}).all():
                order = enumerate(rows, snapshot.learned + 1)
                connection.execute(_SETTLE, [{"row": r.serial, "learned": n} for n, r in order])
                self._learn(connection, snapshot, rows)
        return len(rows) == BATCH

    def count(self, until: int) -> bool:
        """Add a batch of decisions to the tally. True if more from before then may be left."""
        if not self._any_by(_FIRST_UNCOUNTED, None):
            return False
        with self.database.transaction() as connection:
            snapshot = self.current(connection, lock=True)
            if rows := connection.execute(_UNCOUNTED, self._of).all():
                tally = Tally.loaded(connection.scalar(_TALLY, self._of), len(snapshot.arms))
                tally.add(rows, snapshot, self.settings)
                connection.execute(_COUNTED, {"rows": [row.serial for row in rows]})
                connection.execute(_SAVE_TALLY, {**self._of, "tally": tally.dumped()})
        return len(rows) == BATCH and rows[-1].time <= until

    def tally(self) -> tuple[Snapshot, Tally]:
        with self.database.connect() as connection:
            # In this order, so that the snapshot has every arm that the tally has.
            written, snapshot = connection.scalar(_TALLY, self._of), self.current(connection)
        return snapshot, Tally.loaded(written, len(snapshot.arms))

    def rows(self, connection: sa.Connection) -> sa.Result[*tuple[Any, ...]]:
        return connection.execute(
            sa.select(decisions).where(_OF_EXPERIMENT).order_by(_d.serial), self._of
        )

    def learned_rows(self, connection: sa.Connection, snapshot: Snapshot) -> Iterator[Row]:
        """The decisions that a snapshot has learned, in the order in which it learned them."""
        learned = sa.select(*_FOR_LEARNING).where(_OF_EXPERIMENT, _d.learned <= snapshot.learned)
        return iter(connection.execute(learned.order_by(_d.learned), self._of))

    def _learn(self, connection: sa.Connection, snapshot: Snapshot, rows: Sequence[Row]) -> None:
        state, learned = self.policy.after(snapshot, rows), snapshot.learned + len(rows)
        connection.execute(_ADVANCE, {**self._of, "state": state, "learned": learned})

    def _any_by(self, first: sa.Select[Any], until: int | None) -> bool:
        with self.database.connect() as connection:
            time = connection.scalar(first, self._of)
        return time is not None and (until is None or time <= until)
