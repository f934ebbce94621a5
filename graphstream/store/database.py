"""The tables of a store, and the one way into them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from graphstream.errors import GraphstreamError
from graphstream.state import container
from graphstream.store import migration

_APPLICATION = int.from_bytes(b"grst")
_PAGE_BYTES = 8192
_BUSY_SECONDS = 30  # to wait for another program's lock
_PRIMARY_CODE = 0xFF  # the bits of an extended result code that give its kind

LOGGING = f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA journal_mode = WAL"
SET_VERSION = f"PRAGMA user_version = {container.VERSION}"
SCHEMA = (  # made by the first commit, so that tables with nothing in them are a sign of damage
    f"PRAGMA application_id = {_APPLICATION}",
    SET_VERSION,
    "CREATE TABLE facts (name TEXT UNIQUE, value BLOB)",
    "CREATE TABLE snapshots (number INTEGER PRIMARY KEY, time BLOB, graph BLOB)",
    "CREATE TABLE rows (last INTEGER PRIMARY KEY, blocks BLOB)",
    "CREATE TABLE checkpoint (piece INTEGER PRIMARY KEY, rows INTEGER, bytes BLOB)",
)

_FREE_SPACE = (
    "All that was committed is kept. Free some space on the disk, and run again to resume."
)
_CHECK_PERMISSIONS = "Check the permissions of the file and of its folder."
_MENDS = {
    sqlite3.SQLITE_FULL: _FREE_SPACE,
    sqlite3.SQLITE_IOERR: _FREE_SPACE,
    sqlite3.SQLITE_CANTOPEN: _CHECK_PERMISSIONS,
    sqlite3.SQLITE_READONLY: _CHECK_PERMISSIONS,
    sqlite3.SQLITE_PERM: _CHECK_PERMISSIONS,
    sqlite3.SQLITE_BUSY: "Close the other program that holds it.",
    sqlite3.SQLITE_PROTOCOL: "Its disk does not keep locks. Put the store on a local one.",
    sqlite3.SQLITE_TOOBIG: "One snapshot may take 1 GB at the most: track fewer series.",
}


class EmptyStoreError(GraphstreamError):
    """No run has committed anything to the file yet."""


@contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into one line with the cause and the mend."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from error
        if code not in _MENDS:
            cause = str(error).encode("unicode_escape").decode()  # it may quote damaged bytes
            raise damaged(path, cause) from error
        raise GraphstreamError(f"Cannot use the store {path}: {error}. {_MENDS[code]}") from error
    except UnicodeDecodeError as error:
        raise damaged(path, "its tables cannot be read") from error


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """A connection that commits only when told to. A generator may carry it between threads."""
    uri = f"{_address(path.resolve())}?{mode}"
    return sqlite3.connect(
        uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )


def _address(path: PurePath) -> str:
    """The path as a URI. SQLite refuses a host there, so a Windows share goes into the path."""
    rooted = path.as_posix() if path.as_posix().startswith("/") else f"/{path.as_posix()}"
    return f"file://{quote(os.fsencode(rooted), safe='/:')}"


def version(tables: sqlite3.Connection) -> int:
    """The format version of the release that wrote last. Each cell also has its own."""
    (number,) = tables.execute("PRAGMA user_version").fetchone()
    return int(number)


def has_tables(tables: sqlite3.Connection, path: Path) -> bool:
    """Whether this is a store rather than an empty file. Anything else is refused."""
    application, n_tables = tables.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id"
    ).fetchone()
    if application != _APPLICATION:
        # SQLite takes a file of one byte for an empty one.
        if n_tables or application or path.stat().st_size == 1:
            raise _foreign(path)
        return False
    container.check_version(version(tables), f"The store {path}")
    # SQLite would read the rest of a cut page as zeros, unless the log holds that page.
    is_cut = path.stat().st_size % _PAGE_BYTES != 0
    if is_cut and not (_log(path).exists() and _log(path).stat().st_size):
        raise damaged(path, "it ends within a page")
    return True


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A view of one moment of a store, which a writer does not disturb."""
    if not path.is_file():
        raise GraphstreamError(
            f"There is no store at {path}. Make one with --store, or check the path."
        )
    # A write-ahead log needs files beside the store. Where none can be made, nobody is writing.
    is_sealed = not os.access(path.resolve().parent, os.W_OK) and not _log(path).exists()
    mode = "immutable=1" if is_sealed else "mode=rw"
    with translated(path), closing(connect(path, mode)) as tables:
        tables.execute("BEGIN")
        if not has_tables(tables, path):
            raise EmptyStoreError(
                f"The store {path} holds no rows yet. Run graphstream track with --store, or wait."
            )
        yield tables


def unpacked(cell: Any, path: Path, kind: type) -> Any:
    """The value in a cell, which must be of this kind."""
    if isinstance(cell, bytes):
        value = container.unpack(cell, f"The store {path}", migration.READERS)
        if isinstance(value, kind):
            return value
    raise damaged(path, "a record is missing")


def fact(tables: sqlite3.Connection, path: Path, name: str) -> dict[str, Any]:
    """A record by its name, such as the `settings`, the `position` or the `report`."""
    (cell,) = tables.execute("SELECT (SELECT value FROM facts WHERE name = ?)", [name]).fetchone()
    value: dict[str, Any] = unpacked(cell, path, dict)
    return value


def has_fact(tables: sqlite3.Connection, name: str) -> bool:
    """Whether a record with this name has been written."""
    return bool(tables.execute("SELECT count(*) FROM facts WHERE name = ?", [name]).fetchone()[0])


def put_fact(tables: sqlite3.Connection, name: str, value: object) -> None:
    """Write the record with this name."""
    tables.execute(
        "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        [name, container.to_bytes(value)],
    )


def damaged(path: Path, cause: str) -> GraphstreamError:
    """The error for a store that is cut short or corrupt."""
    return container.damaged(f"The store {path}", cause)


def _log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _foreign(path: Path) -> GraphstreamError:
    return GraphstreamError(
        f"{path} is not a graphstream store, or its start is corrupt. Name another file."
    )
