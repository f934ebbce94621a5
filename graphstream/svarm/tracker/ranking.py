"""Stage 7. Scores for all pairs: the odds of an edge, from a sparse and a dense reading.

Selection is sharp when edges are few and clean. Shrinkage is steadier when sources are collinear or
noisy, and few. A score ranks, and asserts nothing.
"""

import numpy as np

from graphstream.numeric import lapack
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.lagged.terms import Tests
from graphstream.svarm.tracker.prepare import correlation_of
from graphstream.svarm.tracker.stepwise.regression import Regression, chosen_terms, terms_by_source
from graphstream.typing import Array

_STEPS = 10  # of expectation-maximisation
_ENOUGH_PAIRS = 20_000  # for it to see: they hold a hundred edges or more
_IMAGINED_EDGES = 4.0  # that hold the learned weights near even
_LEAST_LOG = -60.0  # smaller likelihood ratios would be slow, subnormal numbers


def rank(fits: Fits, tests: Tests, options: Options) -> tuple[Array, Array]:
    """(source, target) −log of the chance of no edge, lagged or not; and each kernel's weight."""
    odds, kernel_weights = lagged_odds(fits, options)
    if len(odds) <= settings.DENSE_NODES:
        # The dense reading shares its rows among all targets, so it is stale where a pair changed.
        share = np.where(_replaced_pairs(fits), 1, settings.SPARSE_SHARE)
        dense = dense_odds(fits.regression, _usual_roots(fits), _usual_count(fits))
        odds = share * odds + (1 - share) * dense
    with np.errstate(divide="ignore"):
        odds += np.log(options.prior)
    scores = _softplus(odds)
    if options.instantaneous:
        scores -= np.log1p(-_present_chances(fits, tests))
    np.fill_diagonal(scores, 0)
    return np.multiply(scores, options.prior > 0, dtype=float), kernel_weights


def _squared_z_scores(fits: Fits) -> Array:
    """(function, lag, target, node): what each lagged term adds to the target's other terms."""
    nodes, _, _, count = fits.z_scores.shape
    squares = np.square(fits.z_scores[..., :nodes].transpose(2, 1, 0, 3), order="C")
    targets, places, terms = chosen_terms(fits.models)
    lags, sources = np.divmod(terms, count)
    single = (lags > 0) & (sources < nodes)
    gains = fits.models.gains[targets[single], places[single]]
    squares[:, lags[single] - 1, targets[single], sources[single]] += gains.T
    return squares


def lagged_odds(fits: Fits, options: Options) -> tuple[Array, Array]:
    """`sparse_odds` of the lagged terms."""
    return sparse_odds(_squared_z_scores(fits), options.basis.variances, _usual_count(fits))


def _usual_count(fits: Fits) -> float:
    return max(float(np.median(fits.regression.counts)), 1.0)


def _usual_roots(fits: Fits) -> Array:
    """The weights that most targets give a row: a shared volatility counts, and a shared change."""
    roots = fits.regression.roots
    nodes, rows = roots.shape
    users = np.count_nonzero(roots, axis=0)
    middle = np.sort(roots, axis=0)[nodes - 1 - users // 2, np.arange(rows)]
    root: Array = middle * np.sqrt(users / nodes, dtype=np.float32)
    root[: int(np.median(fits.changes.starts))] = 0
    return root


def _replaced_pairs(fits: Fits) -> Array:
    """(node, target): whether a node came into a model, or left it, when the target changed."""
    sources = len(fits.sources.values)
    before = terms_by_source(fits.changes.earlier_terms, sources)
    after = terms_by_source(fits.models.terms, sources)
    replaced: Array = (before != after).T[: len(after)] & (fits.changes.starts > 0)
    return replaced


def _present_chances(fits: Fits, tests: Tests) -> Array:
    """The (source, target) chance of an edge at lag 0."""
    rows = _usual_count(fits)
    peers = fits.present.peers.regression
    given_neighbours = fits.present.links.statistics.astype(np.float32)
    causes = fits.present.arrows.causes.copy()
    at_once = tests.terms < len(causes)
    given_neighbours[tests.terms[at_once], tests.targets[at_once]] = tests.gains[at_once]
    causes[tests.terms[at_once], tests.targets[at_once]] = True
    given = _chance_of_link(given_neighbours, rows)
    alone = _chance_of_link(rows * np.square(correlation_of(peers.responses * peers.roots)), rows)

    linked = given + settings.MARGINAL_SHARE * (1 - given) * alone
    this_way, other_way, undecided = settings.ARROW_CHANCES
    way = np.full(causes.shape, undecided, np.float32)
    way[causes.T] = other_way
    way[causes] = this_way
    chances: Array = way * linked
    return chances


def _chance_of_link(statistics: Array, rows: float) -> Array:
    """From (source, target) chi-squared statistics with one degree of freedom."""
    odds, _ = sparse_odds(statistics[None, None], np.ones((1, 1)), rows)
    chances: Array = 1 / (1 + np.exp(np.maximum(-odds.T, _LEAST_LOG)))
    return chances


def _softplus(odds: Array) -> Array:
    """log(1 + exp(odds)). NumPy's `logaddexp` takes ten times as long."""
    tail = np.exp(np.maximum(-np.abs(odds), _LEAST_LOG))
    softened: Array = np.maximum(odds, 0) + np.log1p(tail)
    return softened


def _density(nodes: int) -> float:
    """The share of pairs that are edges, before the data: about two for each node."""
    return min(0.2, 2 / nodes)


def sparse_odds(squares: Array, spectra: Array, rows: float) -> tuple[Array, Array]:
    """(source, target) log odds of an edge by empirical Bayes, and the weight of each kernel.

    `squares` holds the (function, lag, target, source) squared z-scores, and `spectra` how each
    kernel shares its variance among the functions. The network itself tells which kernels, lags and
    sizes of effect are usual.
    """
    functions, lags, nodes, _ = squares.shape
    signals = (rows * settings.EFFECT_SIZES[:, None, None] * spectra).reshape(-1, functions)
    odds = np.empty((nodes, nodes), np.float32)
    # The targets are taken in parts that fit the cache. The first is enough to learn the weights.
    parts = min(nodes**2 // _ENOUGH_PAIRS + 1, nodes)
    for part in range(parts):
        ratios, logs = _likelihood_ratios(squares[:, :, part::parts], signals)
        if part == 0:
            is_pair = np.arange(0, nodes, parts)[:, None] != np.arange(nodes)
            weights = _learn_weights(ratios, logs, is_pair.ravel(), lags, _density(nodes))
        logs += np.log(weights.astype(np.float32) @ ratios)
        odds[part::parts] = logs.reshape(-1, nodes)
    odds -= np.log1p(-weights.sum())
    by_kernel = weights.reshape(len(settings.EFFECT_SIZES), -1, lags).sum((0, 2))
    return odds.T, by_kernel / by_kernel.sum()


def _likelihood_ratios(squares: Array, signals: Array) -> tuple[Array, Array]:
    """Of each kind of edge, against none, for each pair; and the log of what each was divided by.

    A kind is a row of `signals`, the functions' variances over that of their noise, and a lag.
    """
    functions, lags, _, _ = squares.shape
    gains = (signals / (1 + signals) / 2).astype(np.float32)
    costs = (np.log1p(signals).sum(1) / 2).astype(np.float32)
    logs = np.dot(gains, squares.reshape(functions, -1))
    logs -= costs[:, None]
    logs = logs.reshape(len(signals) * lags, -1)
    largest = logs.max(0, initial=0)
    np.maximum(logs, largest + _LEAST_LOG, out=logs)
    logs -= largest
    return np.exp(logs, out=logs), largest


def _learn_weights(ratios: Array, logs: Array, is_pair: Array, lags: int, density: float) -> Array:
    """The share of the pairs that have each kind of edge, by expectation-maximisation."""
    even = np.tile(1 / np.arange(1, lags + 1), len(ratios) // lags)
    even /= even.sum()
    weights = density * even
    pairs = np.count_nonzero(is_pair) + _IMAGINED_EDGES / density
    counted = is_pair.astype(np.float32)
    without_edge = np.exp(np.maximum(-logs, _LEAST_LOG))
    for _ in range(_STEPS):
        total = weights.astype(np.float32) @ ratios + np.float32(1 - weights.sum()) * without_edge
        edges = weights * (ratios @ (counted / total))
        weights = (edges + _IMAGINED_EDGES * even) / pairs
    return weights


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
