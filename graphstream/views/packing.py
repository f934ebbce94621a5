"""A buffer as what the page reads: pieces, which never change, and a head, which lists them.

A piece is JSON whose arrays follow it as bytes, compressed and in base64. web/data.js undoes that.
"""

import base64
import json
import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphstream.core.graph import Edges
from graphstream.errors import writable
from graphstream.events import describe
from graphstream.typing import Array
from graphstream.views import sentences
from graphstream.views.buffer import FrameBuffer, Mark
from graphstream.views.frames import MOST_EDGES, RANKINGS, Frame, strongest
from graphstream.views.placement import Placement

_EDGES = 1_300_000  # over all frames, which makes a report of about 20 MB at the most
_FEWEST_EDGES = 200  # of a frame, whatever the budget
_CURVES = 100_000  # over all frames
_CURVE_STEPS = 127  # a curve travels as signed bytes, and the page scales them by its height
_SMALLEST_Q = 1e-16
_ALIGNMENT = 4  # bytes; a typed array must start at a multiple of its item's size
_UNKNOWN_SHARE = -1
_WHOLE = {
    "source": "u4",
    "target": "u4",
    "lag": "u2",
    "lags": "u4",
    "directed": "u1",
    "flags": "u1",
}


def head(buffer: FrameBuffer, placement: Placement) -> dict[str, Any]:
    """What holds for the whole history, and the numbers of the snapshots that are kept."""
    zone = getattr(buffer.frames[-1].time, "tzinfo", None)
    dropped_changes = len(buffer.changes) == buffer.changes.maxlen
    return {
        "title": writable(buffer.title),
        "about": _about(buffer),
        "dated": buffer.dated,
        "unit": str(zone or "") if buffer.dated else "seconds" if buffer.sampled else "rows",
        "nodes": placement.nodes.round(4).to_dict("records"),
        "clusters": placement.clusters.round(4).to_dict("records"),
        "onHead": placement.on_head,
        "bySector": placement.by_sector,
        "alerts": [_mark(buffer, mark) for mark in buffer.alerts],
        "annotations": [_mark(buffer, mark) for mark in buffer.annotations],
        "changes": buffer.changes.maxlen,
        "changesSince": buffer.label(buffer.changes[0].time) if dropped_changes else None,
        "frames": [frame.number for frame in buffer.frames],
        "spectra": [spectrum.number for spectrum in buffer.spectra],
    }


def _about(buffer: FrameBuffer) -> list[str]:
    """The size of the data, the learner and the span."""
    first = buffer.label(buffer.frames[0].time)
    last = buffer.label(buffer.frames[-1].time)
    span = sentences.count(buffer.count, "snapshot")
    span += f", at {last}" if first == last else f", {first} to {last}"
    if buffer.stride > 1:
        span += f", thinned to one in {buffer.stride}"
    facts = [f"{len(buffer.nodes):,} series", buffer.learner, span]
    return list(filter(None, facts))


def pieces(buffer: FrameBuffer, first: int = 0) -> Iterator[str]:
    """The frames, the spectra and the changes of the snapshots from the number `first` on."""
    frames = buffer.frames
    most_edges = _most_edges(frames)
    for at, frame in enumerate(frames):
        if frame is frames[-1]:
            yield _packed(_frame(buffer, at, MOST_EDGES, MOST_EDGES))
        elif frame.number >= first:
            yield _packed(_frame(buffer, at, most_edges, _CURVES // len(frames)))
    for spectrum in buffer.spectra:
        if spectrum.number >= first:
            flows = [flow._asdict() for flow in spectrum.flows]
            place = {"number": spectrum.number, "label": buffer.label(spectrum.time)}
            place["x"] = _x(buffer, spectrum.time)
            present = spectrum.present.astype("u4")
            yield _packed({"type": "spectrum", **place, "present": present, "flows": flows})
    yield _packed({"type": "changes", "changes": _changes(buffer, first)})


def _frame(buffer: FrameBuffer, at: int, most_edges: int, most_curves: int) -> dict[str, Any]:
    frame = buffer.frames[at]
    edges = _strongest(frame.edges, most_edges)
    shares = np.full(len(frame.present), np.nan) if frame.shares is None else frame.shares
    title, unit = RANKINGS[frame.kind]
    return {
        "type": "frame",
        "number": frame.number,
        "x": _x(buffer, frame.time),
        "label": buffer.label(frame.time),
        "kind": frame.kind,
        "rows": frame.rows,
        "warmingUp": frame.warming_up,
        "connectedness": _known(frame.connectedness),
        "spilloverIndex": _known(frame.spillover_index),
        "present": frame.present.astype("u4"),
        "shares": np.nan_to_num(np.round(100 * shares), nan=_UNKNOWN_SHARE).astype("i1"),
        "count": frame.count,
        "edges": _columns(edges) | _curves(edges, at, most_curves),
        "flags": frame.flags,
        "grid": frame.grid.astype("f4"),
        "groups": [
            group._asdict() | {"members": group.members.astype("u4")} for group in frame.groups
        ],
        "groupEdges": _columns(_strongest(frame.group_edges, most_edges)),
        "ranking": {"title": title, "unit": unit, "ranks": frame.ranking},
        "standing": _standing(buffer, at),
        "alert": writable(_latest_alert(buffer, frame)),
        "verdict": writable(frame.verdict),
        "notes": list(map(writable, frame.notes)),
    }


def _standing(buffer: FrameBuffer, at: int) -> str:
    frame = buffer.frames[at]
    if frame.shares is None:
        return sentences.NOT_RECORDED
    if math.isnan(frame.connectedness):
        return sentences.NOT_KNOWN
    *earlier, _ = known = [f for f in buffer.frames[: at + 1] if not math.isnan(f.connectedness)]
    readings = np.array([each.connectedness for each in earlier])
    return sentences.standing(frame.connectedness, readings, buffer.label(known[0].time))


def _latest_alert(buffer: FrameBuffer, frame: Frame) -> str:
    if frame.alert is None:
        return "None so far"
    when = sentences.how_long_ago(frame.alert, frame.rows or 0, buffer.label(frame.alert["time"]))
    return f"{when}. {describe(frame.alert)}"


def _changes(buffer: FrameBuffer, first: int) -> list[dict[str, Any]]:
    numbers = {node: at for at, node in enumerate(buffer.nodes)}
    changes = [change for change in buffer.changes if change.number >= first]
    labels = {time: buffer.label(time) for time in {change.time for change in changes}}
    return [
        {
            "number": change.number,
            "time": labels[change.time],
            "kind": change.kind.rpartition("_")[-1],
            "words": writable(change.words),
            "nodes": [numbers[node] for node in change.nodes if node in numbers],
        }
        for change in changes
    ]


def _mark(buffer: FrameBuffer, mark: Mark) -> dict[str, Any]:
    words = {"label": writable(mark.label), "text": writable(mark.text)}
    time = {"x": _x(buffer, mark.time), "time": buffer.label(mark.time)}
    return {"number": mark.number, **time, **words}


def _x(buffer: FrameBuffer, time: Any) -> float:
    return float(buffer.axis([time]).astype(float)[0])


def _known(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(value) else value


def _most_edges(frames: list[Frame]) -> int:
    """The limit on a frame's edges that keeps their total within the budget."""
    tables = [table for frame in frames for table in (frame.edges, frame.group_edges)]
    counts = [len(table["weight"]) for table in tables]
    limits = np.arange(_FEWEST_EDGES, MOST_EDGES + 1, 50)
    fits = np.minimum.outer(limits, counts).sum(axis=1) <= _EDGES
    return int(limits[fits].max(initial=_FEWEST_EDGES))


def _strongest(edges: Edges, most: int) -> Edges:
    kept = strongest(edges, most)
    return {name: column[kept] for name, column in edges.items()}


def _columns(edges: Edges) -> dict[str, Array]:
    columns = {name: edges[name].astype(kind) for name, kind in _WHOLE.items() if name in edges}
    columns["weight"] = _rounded(edges["weight"], digits=3)
    if "sign" in edges:
        columns["sign"] = np.sign(np.nan_to_num(edges["sign"])).astype("i1")
    if "q_value" in edges:
        columns["q"] = _rounded(np.maximum(edges["q_value"], _SMALLEST_Q), digits=2)
    if "nonlinear" in edges:
        columns["nonlinear"] = np.round(100 * np.nan_to_num(edges["nonlinear"])).astype("u1")
    return columns


def _curves(edges: Edges, at: int, most: int) -> dict[str, Array]:
    """The rows that have their curve in this frame. When not all fit, the edges take turns."""
    if "curve" not in edges:
        return {}
    turns = max(math.ceil(len(edges["curve"]) / most), 1)
    rows = np.flatnonzero((edges["source"] + edges["target"] + at) % turns == 0)
    curves = np.nan_to_num(edges["curve"][rows].astype(float))
    heights = np.abs(curves).max(axis=1)
    steps = np.round(_CURVE_STEPS * curves / np.maximum(heights, 1e-9)[:, None])
    return {"curved": rows.astype("u2"), "curves": steps.astype("i1"), "heights": _rounded(heights)}


def _rounded(values: Array, digits: int = 3) -> Array:
    """To a few significant digits, which compress well."""
    values = np.nan_to_num(values).astype(float)
    unit = 10 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-30))) + 1 - digits)
    return (np.round(values / unit) * unit).astype("f4")


def _packed(piece: dict[str, Any]) -> str:
    arrays = bytearray()

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        place = {"dtype": value.dtype.name, "start": len(arrays), "length": value.size}
        arrays.extend(value.tobytes())
        arrays.extend(bytes(-len(arrays) % _ALIGNMENT))
        return place

    text = json.dumps(piece, default=set_aside, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode() + b"\n" + arrays, level=2)).decode()
