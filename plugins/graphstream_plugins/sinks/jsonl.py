"""Edges and events as JSON Lines."""

import json
import re
from datetime import date
from typing import Any

import numpy as np

import graphstream as gs
from graphstream import FileSink
from graphstream.errors import writable
from graphstream.typing import Array

_SURROGATE = re.compile("[\ud800-\udfff]")  # many parsers refuse one, even as a JSON escape


class JsonLinesSink(FileSink):
    """One flat record a line, with its `type` and `time`. A file *events.jsonl gets only events."""

    streams = True
    header_lines = 0
    wants_events = True

    def write(self, graph: gs.Graph) -> None:
        lines = [_encode(_without_nan(event)) for event in graph.events or ()]
        if not self.path.name.lower().endswith("events.jsonl"):
            lines = [*_edges(graph), *_group_edges(graph), *lines, *_closing_lines(graph)]
        text = "\n".join([*lines, ""])
        if not text.isascii():
            text = _SURROGATE.sub(lambda found: "\\" + writable(found[0]), text)
        self.file.write(text.encode())
        if self.live:
            self.file.flush()


def _closing_lines(graph: gs.Graph) -> list[str]:
    """The annotations, and then the record that ends a snapshot."""
    marks = [{"type": "annotation", "time": time, "text": text} for time, text in graph.annotations]
    notes = graph.info.get("notes", [])
    snapshot = {"type": "snapshot", "time": graph.time, "nodes": graph.nodes, "notes": notes}
    return [_encode(record) for record in [*marks, snapshot]]


def _group_edges(graph: gs.Graph) -> list[str]:
    if not len(graph.arrays.get("group_target", ())):  # most graphs have none, and a frame is slow
        return []
    head = {"type": "group_edge", "time": graph.time}
    return [_encode(head | _without_nan(edge)) for edge in graph.group_edges().to_dict("records")]


def _edges(graph: gs.Graph) -> list[str]:
    """A line for each row of ``graph.edges()``. Columns encode several times as fast as rows."""
    rows = graph.edge_rows()
    if not len(rows):
        return []
    names = [_encode(node) for node in graph.nodes]
    columns = [[_encode(graph.time)] * len(rows)]
    for name, column in graph.table.items():
        if name in ("source", "target"):
            columns.append([names[at] for at in column[rows].tolist()])
        else:
            columns.append(_encode_column(column[rows]))
    fields = ", ".join(f"{_encode(name)}: %s" for name in ["time", *graph.table])
    template = '{"type": "edge", ' + fields + "}"
    return [template % row for row in zip(*columns, strict=True)]


def _encode_column(values: Array) -> list[str]:
    kind = values.dtype.kind
    if kind in "bi" or (kind == "f" and np.isfinite(values).all()):
        return _encode(values.tolist()).strip("[]").split(", ")  # numbers hold no comma
    return [_encode(_null_for_nan(value)) for value in values.tolist()]


def _without_nan(record: dict[str, Any]) -> dict[str, Any]:
    return {name: _null_for_nan(value) for name, value in record.items()}


def _null_for_nan(value: Any) -> Any:
    """JSON has no NaN, which is the one value that differs from itself."""
    return value if value == value else None


def _plain(value: Any) -> Any:
    if isinstance(value, np.number):
        return value.item()
    return value.isoformat() if isinstance(value, date) else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_plain).encode
