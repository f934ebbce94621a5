"""Sums and scores of single-precision series, for compiled loops."""

import numpy as np

from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.settings import (
    CLIP,
)
from graphstream.typing import Array


@in_place
def copy_into(out: Array, series: Array) -> None:
    """out[:] = series, which numba would be slow to compile and to run."""
    for t in range(len(out)):
        out[t] = series[t]


@in_place
def weigh(series: Array, root: Array, out: Array) -> None:
    """out = series · root."""
    for t in range(len(root)):
        out[t] = series[t] * root[t]


@in_place
def add_multiple(out: Array, weight: float, series: Array) -> None:
    """out += weight · series."""
    factor = np.float32(weight)
    for t in range(len(out)):
        out[t] += factor * series[t]


@in_place
def add_multiples(out: Array, places: Array, weights: Array, series: Array, picks: Array) -> None:
    """out[places] += weights · series[picks], where a place may come more than once."""
    for at in range(len(places)):
        add_multiple(out[places[at]], weights[at], series[picks[at]])


@in_place
def dot(a: Array, b: Array) -> float:
    """The inner product of two single-precision series."""
    total = np.float32(0)
    for t in range(len(a)):
        total += a[t] * b[t]
    return float(total)


@in_place
def count_positive(series: Array) -> float:
    """How many values of a single-precision series are above zero."""
    count = np.float32(0)
    for t in range(len(series)):
        count += np.float32(series[t] > 0)
    return float(count)


@in_place
def centre(weighted: Array, root: Array) -> None:
    """Take the weighted mean out of a series that has been multiplied by `root`."""
    add_multiple(weighted, -dot(weighted, root) / max(dot(root, root), 1e-30), root)


@in_place
def clip_to_shocks(residuals: Array, rows: float) -> None:
    """Turn weighted residuals into Huber's scores: in deviations, and no larger than CLIP."""
    squares = dot(residuals, residuals)
    scale = np.float32(np.sqrt(rows / squares) if squares > 0 else 0)
    bound = np.float32(CLIP)
    for t in range(len(residuals)):
        residuals[t] = min(max(residuals[t] * scale, -bound), bound)


@in_place
def write_shocks(residuals: Array, root: Array, rows: float, out: Array) -> None:
    """`clip_to_shocks` of the weighted residuals, centred again."""
    weigh(residuals, root, out)
    clip_to_shocks(out, rows)
    centre(out, root)


@compiled
def shocks_of(residuals: Array, roots: Array, counts: Array) -> Array:
    """`write_shocks` for each series."""
    shocks = np.empty(residuals.shape, np.float32)
    for i in range(len(shocks)):
        write_shocks(residuals[i], roots[i], counts[i], shocks[i])
    return shocks
