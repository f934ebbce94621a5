"""Brings the tables of a version 1 store to today's form."""

import sqlite3
from pathlib import Path
from typing import Any

from graphstream.core.source import Block
from graphstream.state import container
from graphstream.store import checkpoint, database, journal, rows


def upgrade(tables: sqlite3.Connection, path: Path) -> None:
    """Upgrade a store within the caller's transaction. Its snapshots are left as they are."""
    cells = tables.execute("SELECT blocks FROM rows ORDER BY last").fetchall()
    blocks = [Block(*fields) for (cell,) in cells for fields in database.unpacked(cell, path, list)]
    position = database.fact(tables, path, "position")
    tables.execute("ALTER TABLE checkpoint ADD COLUMN rows INTEGER DEFAULT -1")
    learner = checkpoint.read(tables, path, -1)
    tables.execute("DELETE FROM checkpoint")
    checkpoint.write(tables, 0, container.pack(learner.clone()))
    checkpoint.write(tables, learner.n_rows, container.pack(learner))

    marks = _marks(blocks, position["rows"])
    marks["saved"] = sorted({0, learner.n_rows})
    database.put_fact(tables, "journal", marks)
    database.put_fact(tables, "position", _position(position))
    database.put_fact(tables, "settings", _settings(database.fact(tables, path, "settings")))
    database.put_fact(tables, "memory", {})
    database.put_fact(tables, "exports", {})
    tables.execute(database.SET_VERSION)


def _marks(blocks: list[Block], n_rows: int) -> journal.Marks:
    """Version 1 kept neither a checksum of the rows that it dropped, nor their first time."""
    marks = journal.first_marks(0)
    number = n_rows - sum(map(len, blocks))
    if blocks and not number:
        marks["start"] = blocks[0].times[0]
    marks["base"] = journal.Mark(rows=number, digest=0)
    marks["next_base"] = marks["base"]
    digest = 0
    for block in blocks:
        digest = rows.digest(block, number, digest)
        number += len(block)
    marks["end"] = journal.Mark(rows=n_rows, digest=digest)
    return marks


def _position(old: dict[str, Any]) -> dict[str, Any]:
    """A closing snapshot was provisional. Its events have been told, so it joins the record."""
    position = dict(old)
    if provisional := position.pop("provisional"):
        position["shown"] = provisional
        position["since"] = old["time"]
    return position


def _settings(old: dict[str, Any]) -> dict[str, Any]:
    """Yahoo's tickers were a part of its identity."""
    if old["source"].get("source") == "yahoo":
        old["source"].pop("tickers", None)
    return old
