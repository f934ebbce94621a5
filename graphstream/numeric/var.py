"""The least-squares vector autoregression (VAR), from rows or from their moments.

A stacked row is a row followed by the rows before it: x[t], x[t − 1], …, x[t − lags].
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from graphstream.numeric.moments import Moments, moments, scarce
from graphstream.typing import Array

ROWS_A_COEFFICIENT = 2
"""With fewer, least squares more than doubles the error of a forecast, so the fit is shrunk."""

_JITTER = 1e-11  # added to a correlation's diagonal, so that twins share a coefficient
_RANK_FLOOR = 1e-9  # added to residual variances, so that twins' rounding picks no order
_PENALTIES = np.logspace(-4, 3, 29)  # the ridges tried, as multiples of an input's variance


class VarFit(NamedTuple):
    """x[t] = intercepts + Σ x[t − lag] @ coefficients[lag − 1] + a residual, in data units."""

    coefficients: Array  # (lag, source, target)
    intercepts: Array
    mean: Array  # of each series
    covariance: Array  # of the residuals
    rows: float  # the effective number that were fitted
    shrunk: bool
    idle: Array  # which series are constant, or have too few values, and so have no links

    def notes(self) -> list[str]:
        """What a user should be told of the fit."""
        if not self.shrunk:
            return []
        lags, nodes, _ = self.coefficients.shape
        return [
            f"{self.rows:,.0f} rows are too few for least squares on {nodes:,} series, at "
            f"{lags * nodes + 1:,} coefficients each, so the VAR is shrunk towards no links."
        ]


def fit_var(
    values: Array, lags: int, gaps: Array | None = None, weights: Array | None = None
) -> VarFit:
    """Fit a VAR with intercepts. On enough complete rows, this is ordinary least squares.

    Parameters
    ----------
    values
        (rows, nodes), with NaN for missing values.
    lags
        The order.
    gaps
        True for each row that does not follow the one before. No lag reaches across.
    weights
        The relative weight of each row as a target.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(2000, 2))
    >>> values[1:, 1] += 0.5 * values[:-1, 0]
    >>> values[::5, 0] = np.nan
    >>> float(fit_var(values, lags=1).coefficients[0, 0, 1].round(1))
    0.5
    """
    values = np.asarray(values, float)
    usable = np.count_nonzero(~np.isnan(values), axis=1) > 0
    usable[:lags] = False
    if gaps is not None:
        stretch = np.cumsum(gaps)
        usable[lags:] &= stretch[lags:] == stretch[:-lags]
    if weights is not None:
        usable &= weights > 0
    counts = np.ones(usable.sum()) if weights is None else np.asarray(weights[usable], float)
    if len(counts):
        counts *= counts.sum() / (counts @ counts)  # they now sum to Kish's effective number
    stacked = stack(values, np.flatnonzero(usable), lags)
    return solve_var(moments(stacked, counts, lags), lags)


def stack(values: Array, rows: Array, lags: int) -> Array:
    """The stacked rows at these positions."""
    stacked = values[rows[:, None] - np.arange(lags + 1)]
    return stacked.reshape(len(rows), (lags + 1) * values.shape[1])


def solve_var(stacked: Moments, lags: int, prior: Array | None = None) -> VarFit:
    """Fit a VAR to the moments of stacked rows.

    `prior` is (source, target). A zero leaves the source out of the target's equation. Other
    values matter only to a shrunk fit, where they divide the penalty.
    """
    nodes = len(stacked.mean) // (lags + 1)
    spread, correlation = _standardized(stacked)
    idle = _idle(stacked, lags)
    active = nodes - int(np.count_nonzero(idle))
    rows = float(stacked.known[:nodes][~idle].mean()) if active else stacked.weight
    shrunk = bool(active) and rows < ROWS_A_COEFFICIENT * (lags * active + 1)

    if prior is None and active == nodes and not shrunk:
        slopes = _least_squares(correlation[nodes:, nodes:], correlation[nodes:, :nodes])
        used = np.full(nodes, float(lags * nodes))
    else:
        linked = np.outer(~idle, ~idle) * (1.0 if prior is None else prior)
        slopes, used = _equations(correlation, np.tile(linked, (lags, 1)), rows, shrunk)

    to_residuals = np.concatenate([np.eye(nodes), -slopes])
    freedom = np.maximum(stacked.weight - used - 1, 1)
    scale = spread[:nodes] * np.sqrt(stacked.weight / freedom)
    covariance = to_residuals.T @ correlation @ to_residuals
    covariance = (covariance + covariance.T) / 2
    # Rounding can leave a series that is predicted exactly with a negative variance.
    covariance.flat[:: nodes + 1] += _JITTER
    if shrunk:
        covariance = _shrink_correlations(covariance, float(freedom.min()))
    slopes *= spread[:nodes] / np.where(spread > 0, spread, 1)[nodes:, None]
    mean = stacked.mean[:nodes]
    intercepts = mean - stacked.mean[nodes:] @ slopes
    covariance *= scale * scale[:, None]
    coefficients = slopes.reshape(lags, nodes, nodes)
    return VarFit(coefficients, intercepts, mean, covariance, rows, shrunk, idle)


def best_order(stacked: Moments, most: int) -> int:
    """The order from 1 to `most` with the least Bayesian information criterion (Schwarz, 1978)."""
    nodes = len(stacked.mean) // (most + 1)
    _, correlation = _standardized(stacked)
    active = np.flatnonzero(~_idle(stacked, most))
    if not len(active):
        return 1
    inputs = (nodes * np.arange(1, most + 1)[:, None] + active).ravel()
    among = correlation[np.ix_(inputs, inputs)]
    root = np.linalg.cholesky(among + _JITTER * np.eye(len(inputs)))
    # Each block of rows is what one more lag explains, beyond the shorter lags.
    explained = solve_triangular(root, correlation[np.ix_(inputs, active)], lower=True)
    residual = correlation[np.ix_(active, active)] + _RANK_FLOOR * np.eye(len(active))
    cost_of_a_lag = len(active) ** 2 * np.log(stacked.weight) / stacked.weight
    criteria = []
    for order, part in enumerate(np.split(explained, most), 1):
        residual -= part.T @ part
        criteria.append(np.linalg.slogdet(residual).logabsdet + order * cost_of_a_lag)
    return int(np.argmin(criteria)) + 1


def extend(fit: VarFit, recent: Array, horizon: int) -> Array:
    """The forecasts of the `horizon` rows after some recent ones, which may be none.

    A missing value is replaced by its own forecast, and a row before the first by the mean.
    """
    lags, nodes, _ = fit.coefficients.shape
    slopes = fit.coefficients.reshape(lags * nodes, nodes)
    path = np.concatenate([np.tile(fit.mean, (lags, 1)), recent, np.full((horizon, nodes), np.nan)])
    unknown = np.isnan(path)
    for row in np.flatnonzero(unknown.any(axis=1)).tolist():
        past = path[row - lags : row][::-1]
        np.copyto(path[row], fit.intercepts + past.ravel() @ slopes, where=unknown[row])
    return path[-horizon:]


def _idle(stacked: Moments, lags: int) -> Array:
    unfit = (stacked.covariance.diagonal() == 0) | scarce(stacked.known, stacked.weight)
    return unfit.reshape(lags + 1, len(unfit) // (lags + 1)).any(axis=0)


def _standardized(stacked: Moments) -> tuple[Array, Array]:
    spread = np.sqrt(stacked.covariance.diagonal())
    inverse = 1 / np.where(spread > 0, spread, np.inf)
    return spread, stacked.covariance * inverse * inverse[:, None]


def _least_squares(gram: Array, products: Array) -> Array:
    return np.linalg.solve(gram + _JITTER * np.eye(len(gram)), products)


def _equations(correlation: Array, prior: Array, rows: float, shrunk: bool) -> tuple[Array, Array]:
    """The (input, target) slopes under an (input, target) prior, and the freedom that each uses."""
    nodes = prior.shape[1]
    slopes = np.zeros(prior.shape)
    used = np.zeros(nodes)
    if shrunk:
        slopes, used = _own_pasts(correlation, prior > 0, rows)
    gram = correlation[nodes:, nodes:]
    products = correlation[nodes:, :nodes] - gram @ slopes
    variances = 1 - np.sum(slopes * correlation[nodes:, :nodes], axis=0)

    alike: dict[bytes, list[int]] = {}  # targets with the same prior share a factorisation
    for target in np.flatnonzero(prior.any(axis=0)).tolist():
        alike.setdefault(prior[:, target].tobytes(), []).append(target)
    for targets in alike.values():
        inputs = np.flatnonzero(prior[:, targets[0]])
        cells = inputs[:, None], targets
        among = gram[np.ix_(inputs, inputs)]
        if shrunk:
            root = np.sqrt(prior[inputs, targets[0], None])
            left = rows - used[targets].max() - 1
            scaled = among * root * root.T
            more, freedom = _ridge(scaled, products[cells] * root, variances[targets], left)
            slopes[cells] += more * root
            used[targets] += freedom
        else:
            slopes[cells] = _least_squares(among, products[cells])
            used[targets] = len(inputs)
    return slopes, used


def _own_pasts(correlation: Array, allowed: Array, rows: float) -> tuple[Array, Array]:
    """Each series' own autoregression, which is what a shrunk fit is shrunk towards."""
    nodes = allowed.shape[1]
    most = max(int(rows / ROWS_A_COEFFICIENT) - 1, 0)
    slopes = np.zeros(allowed.shape)
    used = np.zeros(nodes)
    for target in np.flatnonzero(allowed.diagonal()).tolist():
        own = np.arange(nodes + target, len(correlation), nodes)[:most]
        among = correlation[np.ix_(own, own)]
        slopes[own - nodes, target] = _least_squares(among, correlation[own, target])
        used[target] = len(own)
    return slopes, used


def _ridge(gram: Array, products: Array, variances: Array, rows: float) -> tuple[Array, float]:
    """Ridge slopes and their degrees of freedom, with a penalty by generalised cross-validation."""
    strengths, axes = np.linalg.eigh(gram)
    strengths = np.maximum(strengths, 0)
    along = axes.T @ products
    gains = 1 / (strengths + _PENALTIES[:, None])  # (penalty, axis)
    freedom = gains @ strengths
    explained = (gains * (2 - gains * strengths)) @ np.square(along)
    errors = np.log(np.maximum(variances - explained, _JITTER)).mean(axis=1)
    affordable = freedom * ROWS_A_COEFFICIENT < rows
    if not affordable.any():
        return np.zeros(products.shape), 0.0
    criterion = errors[affordable] - 2 * np.log1p(-freedom[affordable] / rows)
    best = np.flatnonzero(affordable)[criterion.argmin()]
    return axes @ (gains[best, :, None] * along), float(freedom[best])


def _shrink_correlations(covariance: Array, rows: float) -> Array:
    """Shrink by the share of noise in the squared correlations (Schäfer and Strimmer, 2005)."""
    variances = covariance.diagonal()
    squares = np.square(covariance) / np.outer(variances, variances)
    squares = squares[np.triu_indices(len(squares), 1)]
    squares = squares[squares > 0]  # an idle series has no correlations, and so no noise
    noise = np.square(1 - squares).sum() / rows
    share = noise / squares.sum() if noise < squares.sum() else 1.0
    return (1 - share) * covariance + share * np.diag(variances)
