"""The mean and covariance of weighted rows with missing values, by expectation-maximisation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphstream.typing import Array

_MOST_STEPS = 50
_TOLERANCE = 5e-4  # a step that moves no correlation further than this is the last
_BUDGET = 1e10  # multiplications for all the steps, which is about a second
_BATCH = 1 << 20  # entries of the small matrices that are inverted at once
_ROWS_A_COLUMN = 2  # with fewer values than this, the other columns can explain any column
_LEAST_RIDGE = 1e-6  # keeps the correlation of twins invertible
# Chance explains about columns / rows of a variance. Discounting just that leaves unrelated series
# too linked, and twice that leaves related ones too little.
_DISCOUNT = 1.5
_MOST_DISCOUNT = 0.5


class Moments(NamedTuple):
    """What least squares needs to know of some rows."""

    mean: Array
    covariance: Array  # divided by `weight`
    weight: float  # of all the rows
    known: Array  # for each column, the weight of the rows that have its value


def moments(rows: Array, weights: Array | None = None, lags: int = 0) -> Moments:
    """The moments of (rows, columns) values, with NaN for missing.

    A row of weight 2 counts as two rows. A column that is `scarce` gets no covariances. With
    `lags`, a row holds some series and then that many earlier values of the same ones.

    Examples
    --------
    >>> line = np.linspace(0, 100, 1000)
    >>> rows = np.column_stack([line, np.where(line < 80, 2 * line, np.nan)])
    >>> moments(rows).mean.round().tolist()
    [50.0, 100.0]
    """
    size = rows.shape[1]
    if not len(rows):
        return Moments(np.zeros(size), np.zeros((size, size)), 0.0, np.zeros(size))
    if weights is None:
        weights = np.ones(len(rows))
    centred = rows - rows[-1]  # so that a constant column is exactly zero
    count = float(weights.sum())
    shift = weights @ centred / count
    if np.isnan(shift).any():
        return _incomplete_moments(rows, weights, series=np.arange(size) % (size // (lags + 1)))
    centred -= shift
    centred *= np.sqrt(weights / count)[:, None]
    return Moments(rows[-1] + shift, centred.T @ centred, count, np.full(size, count))


def scarce(known: Array, count: float) -> Array:
    """Which columns have too few values, beside the others, to be related to them."""
    return known < min(count / 2, _ROWS_A_COLUMN * len(known))


def equivalent_rows(summary: Moments) -> tuple[Array, Array]:
    """Two rows for each column, and their weights, whose moments are the given ones."""
    size = len(summary.mean)
    spread = np.sqrt(summary.covariance.diagonal())
    unit = np.where(spread > 0, spread, 1)
    variances, axes = np.linalg.eigh(summary.covariance / np.outer(unit, unit))
    steps = (axes * np.sqrt(size * np.maximum(variances, 0))).T * spread
    rows = summary.mean + np.concatenate([steps, -steps])
    rows[:, scarce(summary.known, summary.weight)] = np.nan
    return rows, np.full(len(rows), summary.weight / len(rows))


def _incomplete_moments(rows: Array, weights: Array, series: Array) -> Moments:
    missing = np.isnan(rows)
    count = float(weights.sum())
    known = weights @ ~missing
    divisor = np.where(known > 0, known, 1)
    largest = np.nan_to_num(np.fmax.reduce(rows))
    centred = np.where(missing, 0, rows - largest)
    shift = weights @ centred / divisor
    centred = np.where(missing, 0, centred - shift)
    variance = weights @ np.square(centred) / divisor

    mean = largest + shift
    covariance = np.diag(variance)
    related = np.flatnonzero((variance > 0) & ~scarce(known, count))
    if len(related):
        spread = np.sqrt(variance[related])
        scaled = centred[:, related] / spread
        offset, correlation = _maximize(scaled, missing[:, related], weights, series[related])
        mean[related] += offset * spread
        covariance[np.ix_(related, related)] = correlation * np.outer(spread, spread)
    return Moments(mean, covariance, count, known)


def _maximize(scaled: Array, missing: Array, weights: Array, series: Array) -> tuple[Array, Array]:
    """The mean and covariance of standardised rows, which hold zero where they are missing.

    The steps are fewer, or none, where they would be too dear.
    """
    size = scaled.shape[1]
    shares = weights / weights.sum()
    roots = np.sqrt(shares)[:, None]
    holes = missing.sum(axis=1).astype(float)
    complete = holes == 0
    cost = np.sum(holes**3) + 2 * len(scaled) * size**2 + size**3
    if weights[complete].sum() >= _ROWS_A_COLUMN * size and cost <= _BUDGET:
        # From pairwise moments, a series that joined late would take hundreds of steps.
        mean, covariance, *_ = moments(scaled[complete], weights[complete])
        unvaried = np.flatnonzero(covariance.diagonal() < _LEAST_RIDGE)
        covariance[unvaried, unvaried] = 1
    else:
        mean = np.zeros(size)
        covariance = _pairwise(scaled * roots, ~missing * roots)
    # Holes filled from chance correlations would confirm those, and links would seem stronger than
    # on complete rows. So the filling discounts what the other series say.
    chance = min(_DISCOUNT * size / weights.sum(), _MOST_DISCOUNT)
    trust = np.where(series == series[:, None], 1, 1 - chance)
    for _ in range(min(_MOST_STEPS, int(_BUDGET / cost))):
        precision = np.linalg.inv(covariance * trust + _LEAST_RIDGE * np.eye(size))
        filled, doubt = _expect(np.where(missing, 0, scaled - mean), missing, shares, precision)
        shift = shares @ filled
        filled = (filled - shift) * roots
        previous = covariance
        mean = mean + shift
        covariance = filled.T @ filled + doubt
        if np.abs(covariance - previous).max() < _TOLERANCE:
            break
    return mean, covariance


def _pairwise(values: Array, present: Array) -> Array:
    """Each pair's covariance over the rows that have both, made positive semidefinite."""
    overlap = present.T @ present
    covariance = values.T @ values / np.where(overlap > 0, overlap, 1)
    variances, axes = np.linalg.eigh(covariance)
    # A negative variance shows the size of the noise, and a zero would stall the steps.
    return (axes * np.maximum(variances, -variances[0])) @ axes.T


def _expect(centred: Array, missing: Array, shares: Array, precision: Array) -> tuple[Array, Array]:
    """Fill each hole with its mean given the rest of its row, in place.

    Also return the mean covariance of the errors of doing so.
    """
    size = len(precision)
    pull = centred @ precision
    doubt = np.zeros(size * size)
    for rows, columns in _batches(missing):
        cells = columns[:, :, None] * size + columns[:, None, :]
        errors = np.linalg.inv(precision.take(cells))
        holes = rows[:, None], columns
        centred[holes] = -np.einsum("rab,rb->ra", errors, pull[holes])
        errors *= shares[rows, None, None]
        np.add.at(doubt, cells.ravel(), errors.ravel())
    return centred, doubt.reshape(size, size)


def _batches(missing: Array) -> Iterator[tuple[Array, Array]]:
    """Rows with equally many holes, and the (rows, holes) columns of those."""
    holes = missing.sum(axis=1)
    for count in np.unique(holes[holes > 0]).tolist():
        alike = np.flatnonzero(holes == count)
        step = max(_BATCH // count**2, 1)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, np.nonzero(missing[rows])[1].reshape(-1, count)
