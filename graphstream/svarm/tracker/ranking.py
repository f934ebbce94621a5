"""Scores for all pairs: the odds of an edge, pooled over a sparse and a dense reading of the same rows.

Selection is sharp when edges are few and clean. Shrinkage is steadier when sources are collinear or noisy.
"""

import numpy as np
from scipy.special import expit

from graphstream.numeric.blas import inverse_root, times_triangle
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.instantaneous import Instantaneous
from graphstream.svarm.tracker.regression import Regression
from graphstream.typing import Array

_SIZES = np.array([0.003, 0.03, 0.3])  # prior variances of an effect, as shares of the noise's
_DENSE_SIZE = 0.002  # the prior variance of each straight lag-1 effect, if every pair had one
_DENSE_SPECTRUM = np.array([1.0, 0.7, 0.5])
_SPARSE_SHARE = 1 / 3
_WAY = (
    0.95,
    0.02,
    0.25,
)  # the chance that an instantaneous link is this edge: decided so, the other way, or not
_STEPS = 10
_PRIOR = 4.0  # imagined edges that hold the learned weights near even


def scores(
    regression: Regression,
    squares: Array,
    inflation: Array,
    ridge: tuple[Array, Array],
    variances: Array,
    present: Instantaneous,
) -> tuple[Array, Array]:
    """(source, target) −log of the chance of no edge, and the learned weight of each kernel in the dictionary.

    `squares` holds the (target, functions, terms) squared z-scores, and `variances` the kernels' spectra.
    `ridge` comes from `ridge_evidence`.
    """
    nodes, rows = len(squares), max(regression.counts.max(), 1)
    lags = regression.terms // nodes
    signal = (rows * _SIZES[:, None, None] * variances).reshape(-1, variances.shape[1])
    sparse, weights = _sparse_odds(squares / inflation[:, None], signal, lags)
    wald, cost = ridge
    dense = (
        wald / np.maximum(inflation.reshape(nodes, lags, nodes).mean(1).T, 1) - cost
    ) / 2 + np.log(_density(nodes))
    lagged = _SPARSE_SHARE * sparse + (1 - _SPARSE_SHARE) * dense
    linked = expit(
        _sparse_odds(present.evidence[:, None].astype(np.float32), rows * _SIZES[:, None], 1)[0]
    )
    linked = np.where(present.q_values < 0.05, np.maximum(linked, 1 - present.q_values), linked)
    way = np.select([present.causes, present.causes.T], _WAY[:2], _WAY[2])
    pooled = np.logaddexp(0, lagged) - np.log1p(-way * linked)
    np.fill_diagonal(pooled, 0)
    by_kernel = weights.reshape(len(_SIZES), -1, lags).sum((0, 2))
    return pooled, by_kernel / by_kernel.sum()


def _density(nodes: int) -> float:
    return min(0.2, 2 / nodes)


def _sparse_odds(squares: Array, signal: Array, lags: int) -> tuple[Array, Array]:
    """Log odds by empirical Bayes: the network itself tells which priors in `signal`, and which lags, are usual."""
    nodes = len(squares)
    gain, cost = (
        (signal / (1 + signal) / 2).astype(np.float32),
        (np.log1p(signal).sum(1) / 2).astype(np.float32),
    )
    likelihoods = np.empty((len(signal) * lags, nodes * nodes), np.float32)
    by_lag = (
        squares.reshape(nodes, -1, lags, nodes).transpose(1, 2, 0, 3).reshape(gain.shape[1], -1)
    )
    np.matmul(gain, by_lag, out=likelihoods.reshape(len(signal), -1))
    likelihoods -= np.repeat(cost, lags)[:, None]
    top = np.maximum(likelihoods.max(0), 0)
    likelihoods -= top
    np.exp(np.maximum(likelihoods, -60, out=likelihoods), out=likelihoods)
    none = np.exp(-np.minimum(top, 60))
    others = ~np.eye(nodes, dtype=bool).ravel()
    start = np.tile(1 / np.arange(1, lags + 1), len(signal))
    start /= start.sum()
    weights = _density(nodes) * start
    for _ in range(_STEPS):
        total = weights.astype(np.float32) @ likelihoods + np.float32(1 - weights.sum()) * none
        found = weights * (likelihoods @ (others / total))
        weights = (found + _PRIOR * start) / (others.sum() + _PRIOR / _density(nodes))
    odds = (
        np.log(weights.astype(np.float32) @ likelihoods).astype(float)
        + top
        - np.log1p(-weights.sum())
    )
    return odds.reshape(nodes, nodes).T, weights


def ridge_evidence(regression: Regression) -> tuple[Array, Array]:
    """From one kernel ridge regression on all sources: each pair's Wald statistic over all lags, and its cost.

    Their difference is twice the log of the Bayes factor.
    """
    gram, nodes, rows = regression.gram, len(regression.counts), max(regression.counts.max(), 1)
    lags, mass = regression.terms // nodes, max(float(gram[-1, -1]), 1e-30)
    prior = (
        _DENSE_SIZE
        * np.outer(_DENSE_SPECTRUM[: regression.functions], 1 / np.arange(1, lags + 1)).ravel()
    )
    columns = (
        np.arange(nodes)[:, None] + nodes * np.arange(len(prior))
    ).ravel()  # source by source
    roots = np.tile(np.sqrt(prior * rows / mass), nodes).astype(np.float32)
    targets = regression.first_target + np.arange(nodes)
    root, means = _centred(gram, columns, roots, targets)
    try:
        inverse_root(root)
    except np.linalg.LinAlgError:  # rounding has spoiled the system, so it is no evidence
        return np.zeros((nodes, nodes), np.float32), np.zeros((nodes, 1))
    times_triangle(means, root)
    total = gram[targets, targets] - gram[-1, targets] ** 2 / mass
    noise = np.maximum(total - np.square(means).sum(1), 1e-5 * mass) / rows
    times_triangle(means, root, transposed=True)
    blocks, means = root.reshape(nodes, len(prior), -1), means.T.reshape(nodes, len(prior), nodes)
    covariances = (blocks @ blocks.transpose(0, 2, 1)).astype(float)
    wald = (means * (np.linalg.inv(covariances).astype(np.float32) @ means)).sum(1) / noise
    return wald, -np.linalg.slogdet(covariances)[1][:, None]


@compiled
def _centred(gram: Array, columns: Array, roots: Array, targets: Array) -> tuple[Array, Array]:
    """I + the scaled covariances of the columns, in the upper triangle; and their covariances with the targets."""
    size = len(columns)
    system, cross = np.zeros((size, size), np.float32), np.empty((len(targets), size), np.float32)
    for a in range(len(columns)):
        row, mean = gram[columns[a]], gram[-1, columns[a]] / max(gram[-1, -1], np.float32(1e-30))
        for b in range(a, len(columns)):
            system[a, b] = (row[columns[b]] - mean * gram[-1, columns[b]]) * roots[a] * roots[b]
        system[a, a] += 1
        for j in range(len(targets)):
            cross[j, a] = (row[targets[j]] - mean * gram[-1, targets[j]]) * roots[a]
    return system, cross
