"""Stage 7. Scores for all pairs: the odds of an edge, from a sparse and a dense reading.

Selection is sharp when edges are few and clean. Shrinkage is steadier when sources are collinear or
noisy. Both read the values themselves, and not only their innovations: a score ranks, and asserts
nothing.
"""

import numpy as np
from scipy.special import expit

from graphstream.numeric import lapack
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.regression import Regression
from graphstream.typing import Array

_STEPS = 10  # of expectation-maximisation
_ENOUGH_PAIRS = 20_000  # for it to see: they hold a hundred edges or more
_IMAGINED_EDGES = 4.0  # that hold the learned weights near even
_LEAST_LOG = -60.0  # smaller likelihood ratios would be slow, subnormal numbers


def pooled_scores(lagged_odds: Array, evidence: Array, causes: Array, rows: float) -> Array:
    """(source, target) −log of the chance of no edge, lagged or not.

    `evidence` has the (2, nodes, nodes) chi-squared statistics at lag 0, of each pair given its
    neighbours and by itself. `causes` has the arrows.
    """
    squares = evidence[:, :, None, None].astype(np.float32)
    given, alone = (expit(sparse_odds(each, np.ones((1, 1)), rows)[0]) for each in squares)
    linked = given + settings.MARGINAL_SHARE * (1 - given) * alone
    this_way, other_way, undecided = settings.ARROW_CHANCES
    way = np.where(causes, this_way, np.where(causes.T, other_way, undecided))
    pooled: Array = np.logaddexp(0, lagged_odds) - np.log1p(-way * linked)
    np.fill_diagonal(pooled, 0)
    return pooled


def _density(nodes: int) -> float:
    """The share of pairs that are edges, before the data: about two for each node."""
    return min(0.2, 2 / nodes)


def sparse_odds(squares: Array, spectra: Array, rows: float) -> tuple[Array, Array]:
    """(source, target) log odds of an edge by empirical Bayes, and the weight of each kernel.

    `squares` holds the (target, lag, function, source) squared z-scores, and `spectra` how each
    kernel shares its variance among the functions. The network itself tells which kernels, lags and
    sizes of effect are usual.
    """
    nodes, lags, functions, _ = squares.shape
    signal = (rows * settings.EFFECT_SIZES[:, None, None] * spectra).reshape(-1, functions)
    gain = (signal / (1 + signal) / 2).astype(np.float32)
    cost = (np.log1p(signal).sum(1) / 2).astype(np.float32)
    by_function = squares.transpose(2, 1, 0, 3).reshape(functions, -1)
    ratios = (gain @ by_function).reshape(len(signal) * lags, nodes * nodes)
    ratios -= np.repeat(cost, lags)[:, None]
    largest = np.maximum(ratios.max(0), 0)
    ratios -= largest
    np.exp(np.maximum(ratios, _LEAST_LOG, out=ratios), out=ratios)

    even = np.tile(1 / np.arange(1, lags + 1), len(signal))
    even /= even.sum()
    weights = _density(nodes) * even
    imagined_pairs = _IMAGINED_EDGES / _density(nodes)
    # A few weights can be learned from some of the targets, evenly spread.
    some = np.arange(nodes * nodes).reshape(nodes, nodes)[:: nodes**2 // _ENOUGH_PAIRS + 1].ravel()
    pairs = some // nodes != some % nodes
    sample = ratios[:, some]
    without_edge = np.exp(np.maximum(-largest[some], _LEAST_LOG))
    for _ in range(_STEPS):
        total = weights.astype(np.float32) @ sample + np.float32(1 - weights.sum()) * without_edge
        edges = weights * (sample @ (pairs / total))
        weights = (edges + _IMAGINED_EDGES * even) / (pairs.sum() + imagined_pairs)
    odds = np.log(weights.astype(np.float32) @ ratios) + largest - float(np.log1p(-weights.sum()))
    by_kernel = weights.reshape(len(settings.EFFECT_SIZES), -1, lags).sum((0, 2))
    return odds.reshape(nodes, nodes).T, by_kernel / by_kernel.sum()


def dense_odds(regression: Regression, root: Array, rows: float) -> Array:
    """(source, target) log odds of an edge, from one kernel ridge regression on all the nodes."""
    nodes, length = regression.responses.shape
    lags = regression.lags
    affordable = max(settings.DENSE_COLUMNS // (nodes * lags), 1)
    spectrum = settings.DENSE_SPECTRUM[: min(affordable, len(regression.features))]
    variances = settings.DENSE_SIZE * np.outer(1 / np.arange(1, lags + 1), spectrum)

    root = root * np.float32(np.sqrt(rows / max(float(root @ root), 1e-30)))
    columns = np.empty((nodes, lags, len(spectrum), length), np.float32)
    for lag in range(1, lags + 1):
        lagged = regression.features[: len(spectrum), :nodes, lags - lag : lags - lag + length]
        np.multiply(lagged.transpose(1, 0, 2), root, out=columns[:, lag - 1])
    responses = regression.nuisances[:nodes, lags:] * root
    wald, cost = ridge_evidence(columns.reshape(-1, length), responses, root, variances.ravel())
    odds: Array = (wald * rows - cost[:, None]) / 2 + np.log(_density(nodes))
    return odds


def ridge_evidence(
    columns: Array, responses: Array, constant: Array, variances: Array
) -> tuple[Array, Array]:
    """Each (source, target) Wald statistic over the rows, and each source's Occam factor.

    The columns stand source by source, and a source's have these prior `variances`, as shares of
    the noise's. The statistic less the factor is twice the log of the Bayes factor.
    """
    width = len(variances)
    sources = len(columns) // width
    scales = np.tile(np.sqrt(variances), sources).astype(np.float32)
    unit = constant / np.float32(max(float(np.linalg.norm(constant)), 1e-15))
    column_means = columns @ unit
    response_means = responses @ unit
    system = columns @ columns.T
    system -= np.outer(column_means, column_means)
    system *= scales
    system *= scales[:, None]
    system[np.diag_indices_from(system)] += 1
    cross = (columns @ responses.T - np.outer(column_means, response_means)) * scales[:, None]

    if not (lapack.factorise(system) and lapack.invert_factored(system)):
        raise np.linalg.LinAlgError("The ridge system is singular.")
    upper = system  # of the covariance, by now
    means = lapack.symmetric_product(upper, cross)
    total = np.einsum("jt,jt->j", responses, responses) - response_means**2
    noise = np.maximum(total - np.einsum("cj,cj->j", means, cross), settings.NOISE_FLOOR * total)

    each = np.arange(sources)
    blocks = upper.reshape(sources, width, sources, width)[each, :, each].astype(float)
    blocks = np.triu(blocks) + np.triu(blocks, 1).transpose(0, 2, 1)
    means = means.reshape(sources, width, -1)
    explained = (means * (np.linalg.inv(blocks).astype(np.float32) @ means)).sum(1)
    return explained / np.maximum(noise, 1e-30), -np.linalg.slogdet(blocks)[1]
