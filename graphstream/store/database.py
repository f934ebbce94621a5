"""The tables of a store, and the one way into them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from graphstream.errors import GraphstreamError
from graphstream.state import container as state

_APPLICATION = int.from_bytes(b"grst")
_PAGE = 8192
LOGGING = f"PRAGMA page_size = {_PAGE}; PRAGMA journal_mode = WAL"
SCHEMA = (  # made by the first commit, so that tables with nothing in them are a sign of damage
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {state.VERSION}",
    "CREATE TABLE facts (name TEXT UNIQUE, value BLOB)",
    "CREATE TABLE snapshots (number INTEGER PRIMARY KEY, time BLOB, graph BLOB)",
    "CREATE TABLE rows (last INTEGER PRIMARY KEY, blocks BLOB)",
    "CREATE TABLE checkpoint (piece INTEGER PRIMARY KEY, bytes BLOB)",
)


class EmptyStoreError(GraphstreamError):
    """No run has committed anything to the file yet."""


@contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into one line with the cause and the mend."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            mend = "All that was committed is kept. Free some space on the disk, and run again to resume."
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            mend = "Check the permissions of the file and of its folder."
        elif code == sqlite3.SQLITE_BUSY:
            mend = "Close the other program that holds it."
        elif code == sqlite3.SQLITE_TOOBIG:
            mend = "One snapshot may take 1 GB at the most: track fewer series."
        else:
            raise state.damaged(f"The store {path}", ascii(str(error))[1:-1]) from error
        raise GraphstreamError(f"Cannot use the store {path}: {error}. {mend}") from error
    except UnicodeDecodeError as error:
        raise state.damaged(f"The store {path}", "its tables cannot be read") from error


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """A connection that commits only when told to. A generator may carry it from one thread to another."""
    uri = f"{path.resolve().as_uri()}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None, check_same_thread=False)


def has_tables(database: sqlite3.Connection, path: Path) -> bool:
    """Whether this is a store rather than an empty file. Anything else is refused."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != _APPLICATION:
        if tables or application or path.stat().st_size == 1:  # SQLite takes a file of one byte for an empty one
            raise _foreign(path)
        return False
    state.check_version(version, f"The store {path}")
    log = Path(f"{path.resolve()}-wal")
    if path.stat().st_size % _PAGE and not (log.exists() and log.stat().st_size):  # SQLite would read zeros
        raise state.damaged(f"The store {path}", "it ends within a page")
    return True


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A view of one moment of a store, which a writer does not disturb."""
    if not path.is_file():
        raise GraphstreamError(f"There is no store at {path}. Make one with --store, or check the path.")
    # A write-ahead log needs files beside the store. Where none can be made, nobody is writing.
    sealed = not os.access(path.resolve().parent, os.W_OK) and not os.path.exists(f"{path.resolve()}-wal")
    with translated(path), closing(connect(path, "immutable=1" if sealed else "mode=rw")) as database:
        database.execute("BEGIN")
        if not has_tables(database, path):
            raise EmptyStoreError(f"The store {path} holds no rows yet. Run graphstream track with --store, or wait.")
        yield database


def unpacked(data: Any, path: Path, kind: type) -> Any:
    """The value in a cell, which must be of this kind."""
    value = state.unpack(data, f"The store {path}") if isinstance(data, bytes) else None
    if not isinstance(value, kind):
        raise state.damaged(f"The store {path}", "a record is missing")
    return value


def fact(database: sqlite3.Connection, path: Path, name: str) -> dict[str, Any]:
    """The `settings`, the `position`, the `report` or what was `watched`."""
    found = database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
    value: dict[str, Any] = unpacked(found and found[0], path, dict)
    return value


def _foreign(path: Path) -> GraphstreamError:
    return GraphstreamError(f"{path} is not a graphstream store, or its start is corrupt. Name another file.")
