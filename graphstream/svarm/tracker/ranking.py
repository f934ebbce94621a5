"""Stage 7. Scores for all pairs: the odds of an edge, from a sparse and a dense reading.

Selection is sharp when edges are few and clean. Shrinkage is steadier when sources are collinear or
noisy, and few. A score ranks, and asserts nothing.
"""

import numpy as np

from graphstream.numeric import lapack
from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker import settings
from graphstream.svarm.tracker.fitting import Fits, Options
from graphstream.svarm.tracker.lagged.terms import Tests
from graphstream.svarm.tracker.sources import correlation_of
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
        dense = dense_odds(fits.regression, _usual_roots(fits), fits.usual_count)
        odds = share * odds + (1 - share) * dense
    with np.errstate(divide="ignore"):
        odds += np.log(options.prior)
    scores = _softplus(odds)
    if options.instantaneous:
        scores -= np.log1p(-_present_chances(fits, tests))
    np.fill_diagonal(scores, 0)
    return np.multiply(scores, options.prior > 0, dtype=float), kernel_weights


def lagged_odds(fits: Fits, options: Options) -> tuple[Array, Array]:
    """`sparse_odds` of what each lagged term adds to its target's other terms.

    The chosen terms' own statistics are written into the screen's z-scores, as their last use.
    """
    targets, places, terms = chosen_terms(fits.models)
    lags, sources = np.divmod(terms, len(fits.sources.values))
    gains = fits.models.gains[targets, places][lags > 0]
    cells = targets[lags > 0], lags[lags > 0] - 1, slice(None), sources[lags > 0]
    fits.z_scores[cells] = np.sqrt(fits.z_scores[cells] ** 2 + gains)
    return sparse_odds(fits.z_scores, options.basis.variances, fits.usual_count)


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
    rows = fits.usual_count
    peers = fits.present.peers.regression
    given_neighbours = fits.present.links.statistics.astype(np.float32)
    causes = fits.present.arrows.causes.copy()
    at_once = tests.terms < len(causes)
    given_neighbours[tests.terms[at_once], tests.targets[at_once]] = tests.gains[at_once]
    causes[tests.terms[at_once], tests.targets[at_once]] = True
    given = _chance_of_link(np.sqrt(given_neighbours), rows)
    alone = _chance_of_link(rows**0.5 * correlation_of(peers.responses * peers.roots), rows)

    linked = given + settings.MARGINAL_SHARE * (1 - given) * alone
    this_way, other_way, undecided = settings.ARROW_CHANCES
    way = np.full(causes.shape, undecided, np.float32)
    way[causes.T] = other_way
    way[causes] = this_way
    chances: Array = way * linked
    return chances


def _chance_of_link(z_scores: Array, rows: float) -> Array:
    """Of each cell of a square table."""
    odds, _ = sparse_odds(z_scores[:, None, None].copy(), np.ones((1, 1)), rows)
    chances: Array = 1 / (1 + np.exp(np.maximum(-odds.T, _LEAST_LOG)))
    return chances


def _softplus(odds: Array) -> Array:
    """log(1 + exp(odds)). NumPy's `logaddexp` is not vectorised."""
    tail = np.exp(np.maximum(-np.abs(odds), _LEAST_LOG))
    softened: Array = np.maximum(odds, 0) + np.log1p(tail)
    return softened


def _density(nodes: int) -> float:
    """The share of pairs that are edges, before the data: about two for each node."""
    return min(0.2, 2 / nodes)


def sparse_odds(z_scores: Array, spectra: Array, rows: float) -> tuple[Array, Array]:
    """(source, target) log odds of an edge by empirical Bayes, and the weight of each kernel.

    `z_scores` are by (target, lag, function, source), and `spectra` say how each kernel shares its
    variance among the functions. A kind of edge is a size of effect, a kernel and a lag. The
    network itself tells which kinds are usual.
    """
    nodes, lags, functions, _ = z_scores.shape
    signals = (rows * settings.EFFECT_SIZES[:, None, None] * spectra).reshape(-1, functions)
    gains = (signals / (1 + signals) / 2).astype(np.float32)
    costs = (np.log1p(signals).sum(1) / 2).astype(np.float32)
    odds = np.empty((nodes, nodes), np.float32)
    # The targets are taken in parts that fit the cache. The first is enough to learn the weights.
    parts = min(nodes**2 // _ENOUGH_PAIRS + 1, nodes)
    for part in range(parts):
        targets = np.arange(part, nodes, parts)
        ratios, logs = _log_ratios(z_scores, targets, gains, costs)
        np.exp(ratios, out=ratios)
        if part == 0:
            is_pair = targets[:, None] != np.arange(nodes)
            weights = _learn_weights(ratios, logs, is_pair.ravel(), lags, _density(nodes))
        logs += np.log(weights.astype(np.float32) @ ratios)
        odds[targets] = logs.reshape(-1, nodes)
    odds -= np.log1p(-weights.sum())
    by_kernel = weights.reshape(len(settings.EFFECT_SIZES), -1, lags).sum((0, 2))
    return odds.T, by_kernel / by_kernel.sum()


@compiled
def _log_ratios(z_scores: Array, targets: Array, gains: Array, costs: Array) -> tuple[Array, Array]:
    """The (kinds, pairs) log likelihood ratios of an edge, less each pair's largest; and those."""
    nodes, lags, functions, _ = z_scores.shape
    ratios = np.empty((len(gains) * lags, len(targets) * nodes), np.float32)
    largest = np.zeros(len(targets) * nodes, np.float32)
    for at, target in enumerate(targets):
        best = largest[at * nodes :]
        for kind in range(len(ratios)):
            shape, lag = divmod(kind, lags)
            logs = ratios[kind, at * nodes :]
            for source in range(nodes):
                logs[source] = -costs[shape]
            for function in range(functions):
                gain = gains[shape, function]
                scores = z_scores[target, lag, function]
                for source in range(nodes if gain else 0):
                    logs[source] += gain * scores[source] * scores[source]
            for source in range(nodes):
                best[source] = max(best[source], logs[source])
        for kind in range(len(ratios)):
            logs = ratios[kind, at * nodes :]
            for source in range(nodes):
                logs[source] = max(logs[source] - best[source], np.float32(_LEAST_LOG))
    return ratios, largest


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
