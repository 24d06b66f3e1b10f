"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import contextlib
import os
import sqlite3
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from regretless.core.errors import InputError
from regretless.core.extras import require
from regretless.core.files import PathLike, check_folder_of
from regretless.live import schema
from regretless.live.errors import Unavailable

TIMEOUT_SECONDS = 30
"""How many seconds to wait for a lock or a connection."""
_MIGRATION_LOCK = int.from_bytes(b"regret")
_BEGIN_POSTGRES = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s';"
    # A worker that freezes or is cut off must not hold an experiment's lock for ever.
    f"SET LOCAL idle_in_transaction_session_timeout = '{4 * TIMEOUT_SECONDS}s'"
)


class Database:
    def __init__(self, address: PathLike, *, create: bool = True) -> None:
        url = _url(os.fspath(address))
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self.is_sqlite = url.drivername == "sqlite"
        self._file = None
        if self.is_sqlite and url.database not in (None, "", ":memory:"):
            self._file = _sqlite_file(url.database or "", create)
            self.name, url = url.database or "", url.set(database=str(self._file))
        self.engine = _sqlite(url, self._file) if self.is_sqlite else _postgres(url)
        self._lock_engine = None if self._file is None else _lock_engine(f"{self._file}-lock")
        if self._file or not self.is_sqlite:
            _OPEN.add(self)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self, *, inherited: bool = False) -> None:
        """Drop the idle connections. Those `inherited` from another process are left untouched."""
        for engine in filter(None, (self.engine, self._lock_engine)):
            engine.dispose(close=not inherited)

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An INSERT that does nothing if the row is there: an error would end a transaction."""
        dialect: Any = sqlite if self.is_sqlite else postgresql
        statement: sa.Insert = dialect.insert(table).on_conflict_do_nothing()
        return statement

    @contextlib.contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A connection on which each statement commits by itself. Write only in `write_lock`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DatabaseError, sa.exc.InterfaceError) as error:
            if isinstance(error, sa.exc.IntegrityError | sa.exc.DataError):
                raise  # A bug here, which a retry would not fix.
            cause = str(error.orig).strip().partition("\n")[0]
            raise Unavailable(f"{self.name}: {cause}") from error
        except (sa.exc.TimeoutError, TimeoutError) as error:
            raise Unavailable(f"{self.name}: still busy after {TIMEOUT_SECONDS} seconds") from error
        except sqlite3.OperationalError as error:
            raise Unavailable(f"{self.name}-lock: {error}") from error

    @contextlib.contextmanager
    def write_lock(self) -> Iterator[None]:
        """Be SQLite's only writer, until the checkpoint that may follow a commit is over.

        SQLite's own lock ends before that checkpoint, and up to 3.51.2 a write that overlaps one
        can, rarely, corrupt the file.
        """
        if self._lock_engine is None:
            yield
            return
        with contextlib.closing(self._lock_engine.raw_connection()) as lock:
            _take_lock(lock.cursor())
            yield

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.connect() as connection, self.write_lock():
            # SQLite fails at once, without waiting, if a reader later asks to write.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _BEGIN_POSTGRES)
            try:
                yield connection
                connection.commit()
            finally:
                connection.rollback()

    def _prepare(self) -> None:
        with self.connect() as connection:
            version = schema.stored_version(connection)
            if self._file and connection.scalar(sa.text("PRAGMA journal_mode")) != "wal":
                with self.write_lock():
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
        if version != schema.VERSION:
            with self.transaction() as connection:
                if not self.is_sqlite:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                schema.migrate(connection)


_OPEN: weakref.WeakSet[Database] = weakref.WeakSet()


def _close_files() -> None:
    """A child that inherits an open SQLite file believes that it holds its parent's locks. When
    the parent closed the file, it would delete the journal that the child still writes to."""
    for database in list(_OPEN):
        if database.is_sqlite:
            database.close()


def _drop_inherited_connections() -> None:
    for database in list(_OPEN):
        database.close(inherited=True)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_files, after_in_child=_drop_inherited_connections)


def _url(address: str) -> sa.URL:
    if "://" not in address and address:
        return sa.URL.create("sqlite", database=address)
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and not (url.host or url.query or url.username):
        return url.set(drivername="sqlite")
    # The address is not shown, as it may hold a password.
    raise InputError(
        "The database must be a file's path, sqlite:///PATH or postgresql://USER@HOST/NAME."
    )


def _sqlite_file(path: str, create: bool) -> Path:
    file = Path(path).expanduser().resolve()
    check_folder_of(file)
    if not (create or file.exists()):
        raise InputError(f"{path}: there is no such database.")
    return file


def _sqlite(url: sa.URL, file: Path | None) -> sa.Engine:
    engine = sa.create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        poolclass=sa.QueuePool,
        pool_size=8 if file else 1,  # A database in memory lives in its one connection.
        max_overflow=0,
        pool_timeout=TIMEOUT_SECONDS,
        connect_args={"timeout": TIMEOUT_SECONDS, "check_same_thread": False},
    )

    @sa.event.listens_for(engine, "connect")
    def sync_each_commit(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _lock_engine(path: str) -> sa.Engine:
    """An empty database that exists only to be locked. The pool of one queues our own threads."""

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, 0.002, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = MEMORY")
        return connection

    pool = {"pool_size": 1, "max_overflow": 0, "pool_timeout": TIMEOUT_SECONDS}
    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, **pool)


def _take_lock(cursor: Any) -> None:
    """Ask often: SQLite's own waits grow to 100 ms, in which busier processes get the lock."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            cursor.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
    raise TimeoutError


def _postgres(url: sa.URL) -> sa.Engine:
    require("postgres", "PostgreSQL")
    timeouts = {"connect_timeout": "5", "tcp_user_timeout": str(TIMEOUT_SECONDS * 1000)}
    return sa.create_engine(
        url.set(query={**timeouts, **url.query}),
        isolation_level="AUTOCOMMIT",
        pool_size=8,
        max_overflow=0,
        pool_timeout=TIMEOUT_SECONDS,
        pool_pre_ping=True,
        # Prepared statements break behind a pooler in transaction mode.
        connect_args={"prepare_threshold": None},
    )
