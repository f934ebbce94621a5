"""From rows with gaps and outliers to a similarity matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf

from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

SIMILARITIES = ("robust", "pearson")
_RECENT = 1 / 16  # a row of less weight does not count towards the observations that a node needs
_CLIP = 3.0
_PRIOR_NODES = 4  # pulls a row's scale towards 1, which matters when there are only a few nodes
_DECILES = 2.5631  # from the first to the ninth decile of a standard normal


@dataclass
class Sample:
    """What one window says. The arrays over nodes include the nodes that cannot be used.

    Attributes
    ----------
    similarity
        Positive semi-definite, in its upper triangle. Pairs that are not `known` mean nothing.
    known
        (nodes, nodes): whether the pair was observed together often enough. None if every pair was.
    size
        The number of rows, or the sum of their weights.
    scarce, constant
        The nodes with too few values, and with one value only.
    centre, spread
        Of each node, in its own unit.
    rows, weights
        The standardised rows that `similarity` comes from, NaN where missing, and their weights.
    """

    similarity: Array
    known: Array | None
    size: float
    scarce: Array
    constant: Array
    centre: Array
    spread: Array
    rows: Array
    weights: Array


def summarise(values: Array, similarity: str, weights: Array | None = None) -> Sample:
    """Correlate the columns of (rows, nodes) values, with NaN for missing ones. `weights` rise to 1 at the last row."""
    weights = np.ones(len(values)) if weights is None else weights
    recent = values[weights.searchsorted(_RECENT) :]
    needed = min(max(len(recent) // 4, 3), 30)
    count, reach = _survey(recent)
    scarce = count < needed
    constant = ~scarce & (reach == 0)
    usable = ~(scarce | constant)
    reach[~usable] = np.nan
    if similarity == "robust" and usable.any():
        centre, spread = _robust_scale(recent, count, reach)
        rows = _standardise(_tame((values - centre) / spread), weights, reach / reach)[0]
    else:
        rows, centre, spread = _standardise(values, weights, reach)
    known = None
    if not usable.all() or count.min() < len(recent):
        seen = (~np.isnan(rows[len(rows) - len(recent) :])).astype(float)
        known = _products(seen) >= needed
    size = float(weights.sum())
    matrix = second_moments(rows, weights / max(size, 1), known)
    return Sample(matrix, known, size, scarce, constant, centre, spread, rows, weights)


def second_moments(rows: Array, weights: Array, known: Array | None) -> Array:
    """The upper triangle of Σ weight · row rowᵀ, from all the rows that each pair has in common.

    Pairwise correlations need not fit together, so they are replaced by the nearest ones that do.
    """
    missing = np.isnan(rows)
    if not missing.any():
        return _products(rows * np.sqrt(weights)[:, None])
    filled = np.where(missing, 0, rows)
    moments = _products(filled * np.sqrt(weights)[:, None])
    used = ~missing.all(0)
    if not missing[:, used].any():
        return moments
    seen = ~missing * weights[:, None]
    mass, sums, squares = seen.T @ ~missing, filled.T @ seen, np.square(filled).T @ seen  # [i, j]: i, where j is seen
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = squares - np.square(sums) / mass
        defined = variance > 1e-9 * squares
        correlation = (moments - sums * sums.T / mass) / np.sqrt(variance * variance.T)
        scale = np.where(used, np.sqrt(squares.diagonal() / mass.diagonal() * weights.sum()), 0)
    correlation = np.triu(np.where(defined & defined.T & (True if known is None else known), correlation, 0), 1)
    return _nearest_correlation(correlation + correlation.T + np.eye(len(scale))) * scale * scale[:, None]


def is_definite(matrix: Array) -> bool:
    """Whether a matrix with a diagonal of about 1 is positive semi-definite, but for rounding."""
    return not dpotrf(matrix + 1e-8 * np.eye(len(matrix)), lower=True, clean=False)[1]


def _nearest_correlation(matrix: Array) -> Array:
    if is_definite(matrix):
        return matrix
    values, vectors = eigh(matrix, driver="evd", check_finite=False)
    root = vectors[:, values > 0] * np.sqrt(values[values > 0])
    return _products(root.T / np.linalg.norm(root, axis=1))


def _products(rows: Array) -> Array:
    """The upper triangle of rowsᵀ rows."""
    return dsyrk(1.0, rows.T, lower=True).T if len(rows) else np.zeros((rows.shape[1],) * 2)


def _robust_scale(values: Array, count: Array, reach: Array) -> tuple[Array, Array]:
    """Each column's median, and its deviation as the deciles suggest it. The range stands in if they coincide."""
    ordered, node = np.sort(values.T, axis=1), np.arange(len(count))
    last = np.maximum(count - 1, 0)
    spread = (ordered[node, last - last // 10] - ordered[node, last // 10]) / _DECILES
    centre = (ordered[node, last // 2] + ordered[node, last - last // 2]) / 2
    return centre, np.where(spread > 1e-14 * np.abs(centre), spread * (reach / reach), reach / _CLIP)


@compiled
def _tame(rows: Array) -> Array:
    """Divide each row by its own root mean square, and clip what is still far out."""
    for row in rows:
        squares = seen = float(_PRIOR_NODES)
        for value in row:
            squares += min(value * value, 1e300) if value == value else 0.0
            seen += value == value
        scale = np.sqrt(seen / squares)
        for j in range(len(row)):
            value = row[j] * scale
            row[j] = _CLIP if value > _CLIP else -_CLIP if value < -_CLIP else value
    return rows


@compiled
def _survey(values: Array) -> tuple[Array, Array]:
    """Each column's number of values, and its range, which is 0 where it is only rounding."""
    nodes = values.shape[1]
    count, low, high = np.zeros(nodes, np.int64), np.empty(nodes), np.empty(nodes)
    for j in range(nodes):
        low[j], high[j] = np.inf, -np.inf
    for t in range(len(values)):
        for j in range(nodes):
            value = values[t, j]
            count[j] += value == value
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
    for j in range(nodes):
        high[j] = high[j] - low[j] if high[j] - low[j] > 1e-14 * abs(high[j]) else 0.0
    return count, high


@compiled
def _standardise(values: Array, weights: Array, unit: Array) -> tuple[Array, Array, Array]:
    """Standard scores, means and deviations. Squares are taken in `unit`; where that is NaN, so are the scores."""
    nodes = values.shape[1]
    mass, centre, spread, scale = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes), np.empty(nodes)
    rows = np.empty(values.shape)
    for t in range(len(values)):
        weight = weights[t]
        for j in range(nodes):
            value = values[t, j]
            mass[j] += weight if value == value else 0.0
            centre[j] += weight * value if value == value else 0.0
    for j in range(nodes):
        centre[j], scale[j] = centre[j] / mass[j], 1 / unit[j]
    for t in range(len(values)):
        weight = weights[t]
        for j in range(nodes):
            rows[t, j] = (values[t, j] - centre[j]) * scale[j]
        for j in range(nodes):
            value = rows[t, j]
            spread[j] += weight * value * value if value == value else 0.0
    for j in range(nodes):
        scale[j] = 1 / np.sqrt(spread[j] / mass[j])
        spread[j] = unit[j] / scale[j]
    for t in range(len(values)):
        for j in range(nodes):
            rows[t, j] *= scale[j]
    return rows, centre, spread
