"""Edges and events as JSON Lines."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np

import graphstream as gs
from graphstream.sink import FileSink


class JsonLinesSink(FileSink):
    """One flat record a line, with its `type` and `time`. A file whose name ends in events.jsonl gets only events."""

    streams = True
    wants_events = True

    def write(self, graph: gs.Graph) -> None:
        time = graph.time.isoformat() if isinstance(graph.time, date) else graph.time
        events = (event | {"time": time} for event in graph.events or ())
        records = [{name: value if value == value else None for name, value in event.items()} for event in events]
        if not self.path.name.lower().endswith("events.jsonl"):
            marks = [{"type": "annotation", "time": at, "text": text} for at, text in graph.annotations]
            snapshot = {"type": "snapshot", "time": time, "nodes": graph.nodes, "notes": graph.info.get("notes", [])}
            records = [*_edges(graph, time), *records, *marks, snapshot]
        self.file.write("".join(f"{_encode(record)}\n" for record in records).encode())
        if self.live:
            self.file.flush()


def _edges(graph: gs.Graph, time: Any) -> Iterator[dict[str, Any]]:
    columns = {name: column.to_numpy(object, na_value=None) for name, column in graph.edges().items()}
    names = ["type", "time", *columns]
    return (dict(zip(names, ("edge", time, *row), strict=True)) for row in zip(*columns.values(), strict=True))


def _plain(value: Any) -> Any:
    if isinstance(value, np.number):
        return value.item()
    return value.isoformat() if isinstance(value, date) else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_plain).encode
