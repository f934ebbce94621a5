"""Frames as the columns that the page reads, within a budget of bytes."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from graphstream.core.edges.changes import Links
from graphstream.typing import Array
from graphstream.views.buffer import FrameBuffer
from graphstream.views.frames import CURVE_POINTS, MOST_EDGES, Frame, strongest

_EDGE_BYTES = 12_500_000  # compressed, over all frames; the page grows by a third more as text
_CURVES = 100_000  # over all frames
_PRECISE = 500_000  # up to this many edges in all, numbers keep three digits, and beyond it two
_CURVE_STEPS = 127  # a curve travels as signed bytes, and select.mjs scales them by its height
_SAMPLED_FRAMES = 12  # compressed on trial, to learn what an edge costs
_FEWEST_EDGES = 200  # of a frame, whatever the budget
_NODE_COLUMNS = ("drives", "driven", "shared")
_EDGE_COLUMNS = ("source", "target", "lag", "directed", "weight", "q_value", "nonlinear")
COLUMNS = (
    *("number", "x", "label", "connectedness", "count", "note", "kinds", "changes", "changed"),
    *("grid", "curved", "curves", "heights", *_NODE_COLUMNS, *_EDGE_COLUMNS),
)


def pack(buffer: FrameBuffer, latest: int) -> dict[str, list[Any]]:
    """A row for each of the latest frames. When not all curves fit, the edges take turns."""
    frames = buffer.frames[-latest:]
    end = buffer.count if buffer.rolling else len(buffer.frames)
    digits = 3 if sum(frame.count for frame in frames) <= _PRECISE else 2
    most = _most_edges(frames, digits)
    columns: dict[str, list[Any]] = {name: [] for name in COLUMNS}
    shown = pd.Series(dtype=float)  # the frame that last held each edge's curve
    for at, frame in enumerate(frames):
        last = at == len(frames) - 1
        kept = strongest(frame.edges, MOST_EDGES if last else most)
        edges = {name: column[kept] for name, column in frame.edges.items()}
        curved = np.zeros(0, np.int32)
        curves = np.zeros((0, 1))
        if "curve" in edges:
            shown = shown.reindex(Links([], edges).keys(), fill_value=-1.0)
            turn = np.lexsort((-edges["weight"], shown.to_numpy()))
            curved = np.sort(turn[: None if last else _CURVES // len(frames)]).astype(np.int32)
            shown.iloc[curved] = at
            curves = edges["curve"][curved].astype(float)
        heights = np.abs(curves).max(1)
        steps = np.round(_CURVE_STEPS * curves / np.maximum(heights, 1e-9)[:, None])
        row = _arrays(frame, edges, digits) | {
            "number": end - len(frames) + at,
            "label": buffer.label(frame.time),
            "connectedness": frame.connectedness,
            "count": frame.count,
            "note": frame.note,
            "kinds": [change.kind for change in frame.changes],
            "changes": [change.words for change in frame.changes],
            "changed": frame.changed,
            "grid": frame.grid.astype(np.float32),
            "curved": curved,
            "curves": steps.astype(np.int8).ravel(),
            "heights": _rounded(heights, digits),
        }
        for name, value in row.items():
            columns[name].append(value)
    columns["x"] = buffer.axis(frame.time for frame in frames).astype(float).tolist()
    return columns


def _arrays(frame: Frame, edges: dict[str, Array], digits: int) -> dict[str, Any]:
    ends = np.uint16 if len(frame.drives) < 2**16 else np.uint32
    arrays = {name: _rounded(getattr(frame, name), digits) for name in _NODE_COLUMNS}
    arrays |= {name: edges[name].astype(ends) for name in ("source", "target")}
    arrays |= {
        "lag": edges["lag"].astype(np.uint16),
        "directed": edges["directed"].astype(np.uint8),
    }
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
    sample = frames[:: len(frames) // _SAMPLED_FRAMES + 1]
    sizes = pd.DataFrame([_compressed_sizes(frame, digits) for frame in sample]).sum()
    sampled_edges = max(sum(len(frame.edges["lag"]) for frame in sample), 1)
    bytes_an_edge = sizes[list(_EDGE_COLUMNS)].sum() / sampled_edges
    other_bytes = sizes[list(_NODE_COLUMNS)].sum() / len(sample) * len(frames)
    if "curve" in frames[-1].edges:
        other_bytes += CURVE_POINTS * _CURVES
    counts = np.array([frame.count for frame in frames])
    limits = np.arange(_FEWEST_EDGES, MOST_EDGES + 1, 50)
    edges_kept = np.minimum.outer(limits, counts).sum(axis=1)
    fits = edges_kept * bytes_an_edge + other_bytes <= _EDGE_BYTES
    return int(limits[fits].max(initial=_FEWEST_EDGES))


def _compressed_sizes(frame: Frame, digits: int) -> dict[str, int]:
    arrays = _arrays(frame, frame.edges, digits)
    return {name: len(zlib.compress(array, level=2)) for name, array in arrays.items()}
