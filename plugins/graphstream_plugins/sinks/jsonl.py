"""Edges and events as JSON Lines."""

import json
from datetime import date
from typing import Any

import numpy as np

import graphstream as gs
from graphstream import FileSink


class JsonLinesSink(FileSink):
    """One flat record a line, with its `type` and `time`. A file whose name ends in events.jsonl gets only events."""

    streams = True
    wants_events = True

    def write(self, graph: gs.Graph) -> None:
        records = [{k: v if v == v else None for k, v in event.items()} for event in graph.events or ()]
        lines = []
        if not self.path.name.lower().endswith("events.jsonl"):
            lines = _edges(graph)
            records += [{"type": "annotation", "time": time, "text": text} for time, text in graph.annotations]
            notes = graph.info.get("notes", [])
            records.append({"type": "snapshot", "time": graph.time, "nodes": graph.nodes, "notes": notes})
        self.file.write("\n".join([*lines, *map(_encode, records), ""]).encode())
        if self.live:
            self.file.flush()


def _edges(graph: gs.Graph) -> list[str]:
    """A line for each row of ``graph.edges()``. Whole columns encode several times as fast as rows."""
    rows, names = graph.edge_rows(), [_encode(node) for node in graph.nodes]
    line = '{"type": "edge", "time": %s' + "".join(f", {_encode(name)}: %s" for name in graph.table) + "}"
    columns = [[_encode(graph.time)] * len(rows)]
    for name, column in graph.table.items():
        values = column[rows]
        if name in ("source", "target"):
            columns.append([names[at] for at in values.tolist()])
        elif values.dtype.kind in "bi" or (values.dtype.kind == "f" and np.isfinite(values).all()):
            columns.append(_encode(values.tolist())[1:-1].split(", "))
        else:
            columns.append([_encode(value if value == value else None) for value in values.tolist()])
    return [line % row for row in zip(*columns, strict=False)]


def _plain(value: Any) -> Any:
    if isinstance(value, np.number):
        return value.item()
    return value.isoformat() if isinstance(value, date) else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_plain).encode
