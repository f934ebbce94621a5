"""Scores for all pairs, by empirical Bayes: the network itself tells which kernels, lags and sizes are usual."""

import numpy as np

from graphstream.arrays import Array

_SIZES = np.array([0.003, 0.03, 0.3])  # prior variances of an effect, as shares of the noise's
_STEPS = 12
_PRIOR = 4.0  # imagined edges that hold the learned weights near even


def lagged_odds(squares: Array, counts: Array, variances: Array, lags: int) -> tuple[Array, Array]:
    """The (source, target) log odds of a lagged edge, and the learned weight of each kernel.

    `squares` holds the (target, functions, terms) squared z-scores, and `variances` the kernels' spectra.
    """
    nodes = len(squares)
    signal = (max(counts.max(), 1) * _SIZES[:, None, None] * variances).reshape(-1, variances.shape[1])
    gain, cost = (signal / (1 + signal) / 2).astype(np.float32), np.log1p(signal).sum(1) / 2
    factors = (gain @ squares - cost[:, None].astype(np.float32)).reshape(nodes, len(signal) * lags, nodes)
    factors = np.ascontiguousarray(factors.transpose(1, 2, 0)).reshape(len(signal) * lags, -1)
    top = np.maximum(factors.max(0), 0)
    likelihoods, none = np.exp(np.maximum(factors - top, -60)), np.exp(-np.minimum(top, 60))
    others = ~np.eye(nodes, dtype=bool).ravel()
    start = np.tile(1 / np.arange(1, lags + 1), len(signal))
    start /= start.sum()
    density = min(0.2, 2 / nodes)
    weights = density * start
    for _ in range(_STEPS):
        total = weights.astype(np.float32) @ likelihoods + np.float32(1 - weights.sum()) * none
        found = weights * (likelihoods @ (others / total))
        weights = (found + _PRIOR * start) / (others.sum() + _PRIOR / density)
    odds = np.log(weights @ likelihoods) + top - np.log1p(-weights.sum())
    by_kernel = weights.reshape(len(_SIZES), -1, lags).sum((0, 2))
    return odds.reshape(nodes, nodes), by_kernel / by_kernel.sum()
