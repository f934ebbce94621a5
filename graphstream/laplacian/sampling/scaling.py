"""Puts the columns of (rows, nodes) values on one scale. NaN marks a missing value throughout."""

import math

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

_CLIP = 3.0  # deviations: a normal value is seldom further out
_PRIOR_NODES = 4.0  # pull a row's scale towards 1, which matters when there are only a few nodes
_INTERDECILE_RANGE = 2.5631  # of a standard normal
_ROUNDING = 1e-14  # a spread of this share of the values is none
_LARGEST = 1e150  # keeps a sum of squares finite


@compiled
def count_and_range(values: Array) -> tuple[Array, Array]:
    """Each column's number of values, and its range, which is 0 where it is only rounding."""
    nodes = values.shape[1]
    count = np.zeros(nodes, np.int64)
    low = np.full(nodes, np.inf)
    high = np.full(nodes, -np.inf)
    for t in range(len(values)):
        for j in range(nodes):
            value = values[t, j]
            count[j] += 0 if math.isnan(value) else 1
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
    ranges = np.zeros(nodes)
    for j in range(nodes):
        if high[j] - low[j] > _ROUNDING * abs(high[j]):
            ranges[j] = high[j] - low[j]
    return count, ranges


def robust_scale(values: Array, count: Array, ranges: Array) -> tuple[Array, Array]:
    """Each column's median, and its deviation as the deciles suggest it.

    Where the deciles coincide, the range stands in. Where that is NaN, so is the deviation.
    """
    ordered = np.sort(values.T, axis=1)  # NaN goes last
    node = np.arange(len(count))
    last = np.maximum(count - 1, 0)
    median = (ordered[node, last // 2] + ordered[node, last - last // 2]) / 2
    deviation = (ordered[node, last - last // 10] - ordered[node, last // 10]) / _INTERDECILE_RANGE
    informative = (deviation > _ROUNDING * np.abs(median)) & ~np.isnan(ranges)
    return median, np.where(informative, deviation, ranges / _CLIP)


@compiled
def tamed_scores(values: Array, centre: Array, spread: Array) -> Array:
    """Standard scores, each row over its own root mean square, and clipped if still far out."""
    rows, nodes = values.shape
    scores = np.empty((rows, nodes))
    for t in range(rows):
        squares = _PRIOR_NODES
        seen = 0
        for j in range(nodes):
            scores[t, j] = (values[t, j] - centre[j]) / spread[j]
            is_missing = math.isnan(scores[t, j])
            score = 0.0 if is_missing else clip(scores[t, j], _LARGEST)
            squares += score * score
            seen += 0 if is_missing else 1
        scale = math.sqrt((seen + _PRIOR_NODES) / squares)
        for j in range(nodes):
            scores[t, j] = clip(scores[t, j] * scale, _CLIP)
    return scores


@compiled
def clip(value: float, limit: float) -> float:
    """The value within ±limit. NaN stays."""
    value = limit if value > limit else value
    return -limit if value < -limit else value


@compiled
def standardise(values: Array, weights: Array, unit: Array) -> tuple[Array, Array, Array]:
    """Standard scores, and the weighted means and deviations behind them.

    Squares are taken in each column's `unit`, so that they neither overflow nor vanish. Where the
    unit is NaN, so are the scores.
    """
    nodes = values.shape[1]
    mass = np.zeros(nodes)
    mean = np.zeros(nodes)
    for t in range(len(values)):
        weight = weights[t]
        for j in range(nodes):
            value = values[t, j]
            mass[j] += 0.0 if math.isnan(value) else weight
            mean[j] += 0.0 if math.isnan(value) else weight * value
    scale = np.empty(nodes)
    for j in range(nodes):
        mean[j] /= mass[j]
        scale[j] = 1 / unit[j]

    scores = np.empty(values.shape)
    squares = np.zeros(nodes)
    for t in range(len(values)):
        weight = weights[t]
        for j in range(nodes):
            scores[t, j] = (values[t, j] - mean[j]) * scale[j]
        for j in range(nodes):
            score = scores[t, j]
            squares[j] += 0.0 if math.isnan(score) else weight * score * score

    deviation = np.empty(nodes)
    for j in range(nodes):
        scale[j] = 1 / np.sqrt(squares[j] / mass[j])
        deviation[j] = unit[j] / scale[j]
    for t in range(len(values)):
        for j in range(nodes):
            scores[t, j] *= scale[j]
    return scores, mean, deviation
