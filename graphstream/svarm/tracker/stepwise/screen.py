"""The screen: every feature against every target's residuals, in one matrix product.

It finds the terms that are worth a closer look. Each statistic is a sum of products with Huber's
scores, over the deviation of that sum.
"""

import numpy as np

from graphstream.numeric.compiled import compiled, in_place
from graphstream.svarm.tracker.stepwise.regression import Regression
from graphstream.svarm.tracker.stepwise.vectors import count_positive, write_shocks
from graphstream.typing import Array

# Rows over which two series' sizes count as steady. A sum's variance then follows a shared
# volatility, for this fraction of the cost of the sum itself.
_STRETCH = 8
# A score's variance counts as at least this share of what independence would give. Series that
# seldom move would otherwise look linked because they never move together.
_LEAST_VARIANCE = 0.5


def screen(regression: Regression, residuals: Array, targets: Array, start: int = 0) -> Array:
    """The (targets, lags, functions, sources) z-scores, for the lags from `first_lag` on.

    Only the rows from `start` on count. Every function of a term takes the first one's variance.
    """
    functions, sources, stop = regression.features.shape
    features = regression.features.reshape(functions * sources, stop)
    lags = regression.lags + 1 - regression.first_lag
    scores = np.zeros((len(targets) * lags, stop - start), np.float32)
    _write_scores(regression, residuals, targets, start, scores)
    totals = scores @ features[:, start:].T

    z_scores: Array = totals.reshape(len(targets), lags, functions, sources)
    if regression.lags:
        of_scores = _stretch_squares(scores, 0)
        of_features = _stretch_squares(features[:sources], start)
    else:  # at lag 0, series often leap on the very same row
        of_scores = np.square(scores)
        of_features = np.square(features[:sources, start:])
    sizes = _row_sums(of_scores) * (_LEAST_VARIANCE / of_scores.shape[1])
    _divide(z_scores, of_scores @ of_features.T, sizes, _row_sums(of_features))
    return z_scores


@in_place
def _write_scores(
    regression: Regression, residuals: Array, targets: Array, start: int, out: Array
) -> None:
    """Each target's weighted scores, once for each lag, moved back to the features of that lag."""
    lags = regression.lags + 1 - regression.first_lag
    for at, target in enumerate(targets):
        root = regression.roots[target, start:]
        rows = min(regression.counts[target], count_positive(root))
        scores = out[(at + 1) * lags - 1]  # of the furthest lag, which begin at the first column
        write_shocks(residuals[target, start:], root, rows, scores[: len(root)])
        for t in range(len(root)):
            scores[t] *= root[t]
        for nearer in range(1, lags):
            moved = out[(at + 1) * lags - 1 - nearer, nearer:]
            for t in range(len(root)):
                moved[t] = scores[t]


@compiled
def _stretch_squares(series: Array, start: int) -> Array:
    """Each series' scaled sums of squares over stretches of the rows from `start` on.

    The product of two series' results is near the sum of the products of their squares.
    """
    whole, rest = divmod(series.shape[1] - start, _STRETCH)
    scale = np.float32(_STRETCH**-0.5)
    squares = np.zeros((len(series), whole + 1), np.float32)
    for i in range(len(series)):
        values = series[i, start + rest :]
        for stretch in range(whole):
            total = np.float32(0)
            for t in range(_STRETCH):
                total += values[np.uint64(stretch * _STRETCH + t)] ** 2
            squares[i, stretch] = total * scale
        for t in range(rest):  # the earliest rows, which fill no stretch
            squares[i, whole] += series[i, start + t] ** 2 * scale
    return squares


def _row_sums(rows: Array) -> Array:
    """As a product, which is several times as fast as NumPy's sum."""
    sums: Array = rows @ np.ones(rows.shape[1], rows.dtype)
    return sums


@in_place
def _divide(totals: Array, variances: Array, of_scores: Array, of_features: Array) -> None:
    """Turn sums into z-scores. A variance is at least the product of its two sizes."""
    _, lags, functions, sources = totals.shape
    for row in range(len(variances)):
        scales = variances[row]
        for source in range(sources):
            least = of_scores[row] * of_features[source] + np.float32(1e-30)
            scales[source] = np.float32(1) / np.sqrt(max(scales[source], least))
        for function in range(functions):
            sums = totals[row // lags, row % lags, function]
            for source in range(sources):
                sums[source] *= scales[source]
