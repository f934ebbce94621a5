"""From rows with gaps and outliers to a similarity matrix."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf

from graphstream.laplacian.sampling import scaling
from graphstream.laplacian.sampling.adjustment import Adjustment, fit_adjustment
from graphstream.numeric.autoregression import rows_since_gap
from graphstream.typing import Array

SIMILARITIES = ("robust", "pearson")

FEWEST_ROWS = 3
"""Any two rows are perfectly correlated."""

_ENOUGH_ROWS = 30  # a node or a pair needs a quarter of the rows, but never more than this
_RECENT_WEIGHT = 1 / 16  # a row of less weight does not count towards those
_NO_VARIANCE = 1e-9  # of the sum of squares: what cancellation leaves of a constant
_NOTHING_LEFT = 1e-9  # of a series' range: what rounding leaves of a copy of an exogenous one
_NEGATIVE_EIGENVALUE = 1e-8  # one nearer to zero is rounding


def _empty() -> Array:
    return np.zeros(0)


@dataclass
class Sample:
    """What one window says. The arrays over nodes include the nodes that cannot be used.

    A sample that was given as a matrix has none of the attributes from `adjustment` on.

    Attributes
    ----------
    similarity
        Positive semi-definite. Pairs that are not `known` mean nothing.
    known
        (nodes, nodes): whether the pair was observed together often enough. None if all were.
    size
        The number of rows, or the sum of their weights.
    scarce, constant, exogenous
        Whether each node has too few values, has one value only, or is only controlled for.
    adjustment
        What was taken out of the values first.
    centre, spread
        Of what is left of each node, in its own unit.
    rows, weights
        The standardised rows that `similarity` comes from, NaN where missing, and their weights.
    """

    similarity: Array
    known: Array | None
    size: float
    scarce: Array
    constant: Array
    exogenous: Array
    adjustment: Adjustment = field(default_factory=lambda: Adjustment(np.zeros(0, int)))
    centre: Array = field(default_factory=_empty)
    spread: Array = field(default_factory=_empty)
    rows: Array = field(default_factory=_empty)
    weights: Array = field(default_factory=_empty)

    @property
    def usable(self) -> Array:
        """Whether each node may have edges."""
        return ~(self.scarce | self.constant | self.exogenous)


def summarise(
    values: Array,
    similarity: str,
    weights: Array | None = None,
    gaps: Array | None = None,
    exogenous: Array | None = None,
) -> Sample:
    """Correlate the columns of (rows, nodes) values, with NaN for missing ones.

    The rows' `weights` rise to 1 at the last row. `gaps` marks the rows that do not follow the one
    before, and `exogenous` the nodes to control for.
    """
    if weights is None:
        weights = np.ones(len(values))
    if gaps is None:
        gaps = np.zeros(len(values), bool)
    if exogenous is None:
        exogenous = np.zeros(values.shape[1], bool)
    first_recent = weights.searchsorted(_RECENT_WEIGHT)
    recent = values[first_recent:]
    needed = min(max(len(recent) // 4, FEWEST_ROWS), _ENOUGH_ROWS)

    given_count, given_ranges = scaling.count_and_range(recent)
    controls = np.flatnonzero(exogenous & (given_count >= needed) & (given_ranges > 0))
    depth = rows_since_gap(gaps[first_recent:])
    robust = similarity == "robust"
    adjustment = fit_adjustment(recent, depth, weights[first_recent:], controls, robust)
    values = adjustment.apply(values, rows_since_gap(gaps))
    recent = values[first_recent:]

    count, ranges = scaling.count_and_range(recent)
    scarce = count < needed
    constant = ~scarce & ((given_ranges == 0) | (ranges <= _NOTHING_LEFT * given_ranges))
    usable = ~(scarce | constant | exogenous)
    ranges[~usable] = np.nan

    if robust and usable.any():
        centre, spread = scaling.robust_scale(recent, count, ranges)
        scores = scaling.tamed_scores(values, centre, spread)
        rows, _, _ = scaling.standardise(scores, weights, np.where(usable, 1.0, np.nan))
    else:
        rows, centre, spread = scaling.standardise(values, weights, ranges)

    known = None
    if not usable.all() or count.min() < len(recent):
        seen = ~np.isnan(rows[first_recent:])
        known = _gram(seen.astype(float)) >= needed
    size = float(weights.sum())
    matrix = second_moments(rows, weights / max(size, 1), known)
    return Sample(
        matrix, known, size, scarce, constant, exogenous, adjustment, centre, spread, rows, weights
    )


def second_moments(rows: Array, weights: Array, known: Array | None) -> Array:
    """Σ weight · row rowᵀ, from all the rows that each pair has in common.

    Pairwise correlations need not fit together, so they are replaced by ones that do.
    """
    missing = np.isnan(rows)
    root_weights = np.sqrt(weights)[:, None]
    if not missing.any():
        return _gram(rows * root_weights)
    filled = np.where(missing, 0, rows)
    moments = _gram(filled * root_weights)
    used = ~missing.all(axis=0)
    if not missing[:, used].any():
        return moments

    # Entry [i, j] of these three sums over node i, on the rows where node j is seen too.
    seen_weights = ~missing * weights[:, None]
    mass = seen_weights.T @ ~missing
    sums = filled.T @ seen_weights
    squares = np.square(filled).T @ seen_weights
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = squares - np.square(sums) / mass
        covariance = moments - sums * sums.T / mass
        correlation = covariance / np.sqrt(variance * variance.T)
        scale = np.where(used, np.sqrt(squares.diagonal() / mass.diagonal() * weights.sum()), 0)
        varies = variance > _NO_VARIANCE * squares

    defined = varies & varies.T
    if known is not None:
        defined &= known
    upper = np.triu(np.where(defined, correlation, 0), 1)
    correlation = _clip_eigenvalues(upper + upper.T + np.eye(len(scale)))
    return correlation * scale * scale[:, None]


def is_semidefinite(matrix: Array) -> bool:
    """Whether a matrix with a diagonal of about 1 is positive semi-definite, but for rounding."""
    shifted = matrix + _NEGATIVE_EIGENVALUE * np.eye(len(matrix))
    _, status = dpotrf(shifted, lower=True, clean=False)
    return status == 0


def _clip_eigenvalues(correlation: Array) -> Array:
    """Remove the negative eigenvalues, and scale the diagonal back to 1."""
    if is_semidefinite(correlation):
        return correlation
    values, vectors = eigh(correlation, driver="evd", check_finite=False)
    positive = values > 0
    root = vectors[:, positive] * np.sqrt(values[positive])
    return _gram(root.T / np.linalg.norm(root, axis=1))


def _gram(rows: Array) -> Array:
    return rows.T @ rows
