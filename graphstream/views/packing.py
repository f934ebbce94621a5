"""Frames as the columns that the page reads, within a budget of bytes."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.changes import Links
from graphstream.typing import Array
from graphstream.views.frames import MOST_EDGES, Frame, strongest
from graphstream.views.recording import Recording

_EDGE_BYTES = 12_500_000  # compressed, over all frames; the page grows by a third more as text
_CURVES = 100_000  # over all frames
_PRECISE = 500_000  # up to this many edges in all, numbers keep three digits, and beyond it two
_NODE_COLUMNS = ("drives", "driven", "shared")
_EDGE_COLUMNS = ("source", "target", "lag", "directed", "weight", "q_value", "nonlinear")
COLUMNS = (
    *("number", "x", "label", "connectedness", "count", "note", "kinds", "changes", "changed"),
    *("grid", "curved", "curves", "heights", *_NODE_COLUMNS, *_EDGE_COLUMNS),
)


def pack(recording: Recording, latest: int) -> dict[str, list[Any]]:
    """A row for each of the latest frames. An edge's curve is kept in turn with the others when not all fit."""
    frames = recording.frames[-latest:]
    end = recording.count if recording.rolling else len(recording.frames)
    digits = 3 if sum(frame.count for frame in frames) <= _PRECISE else 2
    most = _most_edges(frames, digits)
    columns: dict[str, list[Any]] = {name: [] for name in COLUMNS}
    shown = pd.Series(dtype=float)  # the frame that last held each edge's curve
    for at, frame in enumerate(frames):
        last = at == len(frames) - 1
        kept = strongest(frame.edges, MOST_EDGES if last else most)
        edges = {name: column[kept] for name, column in frame.edges.items()}
        curved, curves = np.zeros(0, np.int32), np.zeros((0, 1))
        if "curve" in edges:
            shown = shown.reindex(Links([], edges).keys(), fill_value=-1.0)
            turn = np.lexsort((-edges["weight"], shown.to_numpy()))
            curved = np.sort(turn[: None if last else _CURVES // len(frames)]).astype(np.int32)
            shown.iloc[curved], curves = at, edges["curve"][curved].astype(float)
        heights = np.abs(curves).max(1)
        row = _arrays(frame, edges, digits) | {
            "number": end - len(frames) + at,
            "label": recording.label(frame.time),
            "connectedness": frame.connectedness,
            "count": frame.count,
            "note": frame.note,
            "kinds": [kind for kind, _ in frame.changes],
            "changes": [words for _, words in frame.changes],
            "changed": frame.changed,
            "grid": frame.grid.astype(np.float32),
            "curved": curved,
            "curves": np.round(127 * curves / np.maximum(heights, 1e-9)[:, None]).astype(np.int8).ravel(),
            "heights": _rounded(heights, digits),
        }
        for name, value in row.items():
            columns[name].append(value)
    columns["x"] = recording.axis(frame.time for frame in frames).astype(float).tolist()
    return columns


def _arrays(frame: Frame, edges: dict[str, Array], digits: int) -> dict[str, Any]:
    ends = np.uint16 if len(frame.drives) < 2**16 else np.uint32
    arrays = {name: _rounded(getattr(frame, name), digits) for name in _NODE_COLUMNS}
    arrays |= {name: edges[name].astype(ends) for name in ("source", "target")}
    arrays |= {"lag": edges["lag"].astype(np.uint16), "directed": edges["directed"].astype(np.uint8)}
    arrays["weight"] = _rounded(edges["weight"], digits)
    arrays["q_value"] = _rounded(np.maximum(edges.get("q_value", []), 1e-16), 2)
    arrays["nonlinear"] = np.round(100 * np.nan_to_num(edges.get("nonlinear", []))).astype(np.uint8)
    return arrays


def _rounded(values: Array, digits: int) -> Array:
    """To a few significant digits, which compress well."""
    values = np.asarray(values, float)
    unit = 10 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-30))) + 1 - digits)
    return (np.round(values / unit) * unit).astype(np.float32)


def _most_edges(frames: list[Frame], digits: int) -> int:
    """How many edges of each frame fit the budget, judged by how a sample compresses."""
    if digits == 3:
        return MOST_EDGES
    sample = frames[:: len(frames) // 12 + 1]
    sizes = [{n: len(zlib.compress(a, 2)) for n, a in _arrays(f, f.edges, digits).items()} for f in sample]
    edge = sum(size[name] for size in sizes for name in _EDGE_COLUMNS) / max(
        sum(len(f.edges["lag"]) for f in sample), 1
    )
    others = np.mean([sum(size[name] for name in _NODE_COLUMNS) for size in sizes]) * len(frames)
    others += 25 * _CURVES * ("curve" in frames[-1].edges)
    counts, limits = np.array([frame.count for frame in frames]), np.arange(200, MOST_EDGES + 1, 50)
    fits = np.minimum.outer(limits, counts).sum(1) * edge + others <= _EDGE_BYTES
    return int(limits[fits].max(initial=limits[0]))
