"""Tests of what instantaneous mixing cannot make.

If independent sources are mixed by a fixed matrix, the cross-covariance of two series is symmetric
at every lag, and stays so when both pass through the same filter (Nolte et al., 2004; Haufe et al.,
2013). So this asymmetry has a mean of zero:

    a[t − lag] · b[t] − b[t − lag] · a[t]

Third cumulants of a mixture are symmetric too (Chella et al., 2014), so the asymmetry times
a[t − lag] tests a bend. Series are (series, rows) arrays, centred, and zero where they are missing.
"""

import numpy as np
import scipy.fft

from graphstream.numeric.autoregression import LONGEST_ORDER, predict_own_past
from graphstream.typing import Array

_ROUNDING = 1e-5  # of the terms of a variance: what is left when they cancel, as for twins
_BATCH_ROWS = 8  # summed before a variance is taken: a bend's products are related over a few rows
_FEWEST_FOR_A_MEAN = 12  # series: the mean of fewer holds too much of each


def filtered_alike(series: Array, depth: Array, partials: Array, members: Array) -> list[Array]:
    """The series without their drift, which shows rhythms best, and whitened, for broadband links.

    All pass through the median autoregression of the `members`, whose `partials` are from
    `fit_autoregressions`. Their mean goes too, or a common reference would lend its asymmetry to
    every pair.
    """
    median = np.median(partials[members] if members.any() else partials, axis=0)
    alike = np.tile(median, (len(series), 1))
    versions = []
    for order in (1, LONGEST_ORDER):
        _, predicted, _ = predict_own_past(series, depth, alike, np.full(len(series), order))
        filtered = series - predicted
        if members.sum() >= _FEWEST_FOR_A_MEAN:
            filtered -= filtered[members].mean(0)
        versions.append(filtered)
    return versions


def straight_asymmetry(series: Array, lags: int) -> Array:
    """The (lag, a, b) z-scores of the asymmetry, from lag 1 on.

    Each sum is judged against the larger of two variances. That over rows holds through bursts.
    That over frequencies holds however long a rhythm keeps its phase.

    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> z_scores = straight_asymmetry(np.array([x, x + noise, np.roll(x, 1)]), lags=1)
    >>> (z_scores[0, 0] > 3).tolist()
    [False, False, True]
    """
    series = np.asarray(series, np.float32)
    length = scipy.fft.next_fast_len(series.shape[1] + lags, real=True)
    spectra = scipy.fft.rfft(series, length)
    real = spectra.real.copy()
    imaginary = spectra.imag.copy()
    angles = np.arange(spectra.shape[1], dtype=np.float32) * (2 * np.pi / length)
    # Empty rows make neighbouring frequencies depend on each other.
    filled = np.maximum(np.count_nonzero(series != 0, axis=1), 1)
    overlap = length / np.minimum(filled, filled[:, None])

    z_scores = np.zeros((lags, len(series), len(series)))
    for lag in range(1, lags + 1):
        earlier = series[:, :-lag]
        later = series[:, lag:]
        products = earlier @ later.T
        over_rows = _squares(earlier, later)
        # The same sum runs over the imaginary part of the cross-periodogram, with these weights.
        weights = 4 / length * np.sin(lag * angles)
        over_frequencies = _squares(real * weights, imaginary) * overlap
        variances = np.maximum(over_rows, over_frequencies)
        z_scores[lag - 1] = (products - products.T) / np.sqrt(np.maximum(variances, 1e-300))
    return z_scores


def bent_asymmetry(a: Array, b: Array, lag: int) -> float:
    """The z-score of the asymmetry of two series, weighted by the earlier value of the first.

    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> bent_asymmetry(x, np.roll(x, 1) ** 2 - 1, lag=1) > 3
    True
    """
    products = a[:-lag] * (a[:-lag] * b[lag:] - b[:-lag] * a[lag:])
    batches = np.add.reduceat(products, np.arange(0, len(products), _BATCH_ROWS))
    return float(batches.sum() / np.sqrt(max(float(batches @ batches), 1e-300)))


def _squares(first: Array, second: Array) -> Array:
    """For each pair, the sum of the squares of first[a] · second[b] − first[b] · second[a]."""
    one_way = np.square(first) @ np.square(second).T
    both_ways = one_way + one_way.T
    own = first * second
    squares: Array = (1 + _ROUNDING) * both_ways - 2 * (own @ own.T)
    return squares
