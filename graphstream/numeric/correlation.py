"""The correlation to expect next, from rows of unit variance that may be few and incomplete."""

import numpy as np
from scipy.optimize import isotonic_regression

from graphstream.typing import Array

_LONG = 250  # half-lives in rows: of the correlation's structure,
_SHORT = 42  # and of its recent drift,
_SHORT_SHARE = 0.2  # which has this share
_FOLDS = 5
_NEGLIGIBLE = 0.01  # incomplete rows with less of the weight are dropped, which is quicker
_FILLING_ROUNDS = 4
_LEAST_VARIANCE = 1e-4  # along any direction, so that twins leave the matrix definite
_RANK_FLOOR = 1e-10  # an eigenvalue under this share of the largest is rounding


def cleaned_correlation(rows: Array) -> Array:
    """A positive definite correlation of (rows, nodes) values, the latest counting most.

    A sample's large eigenvalues are too large, and its small ones too small. Each is replaced by
    the variance that its eigenvector has on rows that were left out (Bartz, 2016).

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(50, 200))
    >>> bool(np.linalg.eigvalsh(cleaned_correlation(rows)).min() > 0.5)
    True
    """
    nodes = rows.shape[1]
    rows = rows[~np.isnan(rows).all(axis=1)]
    if len(rows) < 2 * _FOLDS or nodes < 2:
        return np.eye(nodes)
    complete = ~np.isnan(rows).any(axis=1)
    if np.square(_root_weights(len(rows), _LONG))[~complete].sum() < _NEGLIGIBLE:
        rows = rows[complete]
    roots = _root_weights(len(rows), _LONG)
    missing = np.isnan(rows)
    rows = np.where(missing, 0, rows)
    unexplained = np.zeros(nodes)
    if missing.any():
        rows, unexplained = _filled(rows, missing, roots)

    recent = rows * _root_weights(len(rows), _SHORT)
    covariance = (1 - _SHORT_SHARE) * _cross_validated(rows * roots)
    covariance += _SHORT_SHARE * (recent.T @ recent)
    covariance += np.diag(unexplained + _LEAST_VARIANCE)
    spread = np.sqrt(covariance.diagonal())
    return covariance / np.outer(spread, spread)


def _root_weights(count: int, half_life: float) -> Array:
    """A column whose squares sum to 1, and halve with every `half_life` rows before the last."""
    weights = 0.5 ** (np.arange(count)[::-1, None] / half_life)
    return np.sqrt(weights / weights.sum())


def _components(rows: Array) -> tuple[Array, Array]:
    """The nonzero eigenvalues of rowsᵀ rows and their eigenvectors, the largest first."""
    is_wide = rows.shape[1] > len(rows)
    variances, axes = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    kept = np.flatnonzero(variances > _RANK_FLOOR * variances[-1])[::-1]
    if is_wide:
        return variances[kept], rows.T @ axes[:, kept] / np.sqrt(variances[kept])
    return variances[kept], axes[:, kept]


def _cross_validated(rows: Array) -> Array:
    """The products of weighted rows, with each eigenvalue as rows that were left out show it."""
    nodes = rows.shape[1]
    variances = np.zeros(nodes)
    folds = np.arange(len(rows)) % _FOLDS
    for fold in range(_FOLDS):
        held = rows[folds == fold]
        _, axes = _components(rows[folds != fold])
        along = np.square(held @ axes).sum(axis=0)
        variances[: len(along)] += along
        if len(along) < nodes:  # the directions that the fit never saw share what is left
            variances[len(along) :] += (np.square(held).sum() - along.sum()) / (nodes - len(along))
    variances = isotonic_regression(np.maximum(variances, 0), increasing=False).x

    _, axes = _components(rows)
    rank = axes.shape[1]
    rest = variances[rank:].mean() if rank < nodes else 0.0
    excess = axes * np.sqrt(np.maximum(variances[:rank] - rest, 0))
    return excess @ excess.T + rest * np.eye(nodes)


def _filled(rows: Array, missing: Array, roots: Array) -> tuple[Array, Array]:
    """Rows whose holes hold what the common factors predict, and the variance that these lack.

    Holes left at zero would make a new series look unrelated to the rest, and so a fine hedge.
    """
    weights = np.square(roots)
    known = ~missing * weights
    effective_rows = 1 / np.square(weights).sum()
    noise_edge = (1 + np.sqrt(rows.shape[1] / effective_rows)) ** 2  # of Marchenko and Pastur
    filled = rows
    for _ in range(_FILLING_ROUNDS):
        variances, axes = _components(filled * roots)
        mean_variance = variances.sum() / len(axes)
        count = np.count_nonzero(variances > noise_edge * mean_variance)
        factors = filled @ axes[:, :count]
        prior = variances[:count, None] / effective_rows  # one more row, without any relation
        loadings = (factors * weights).T @ rows / (np.square(factors).T @ known + prior)
        predicted = factors @ loadings
        filled = np.where(missing, predicted, rows)
    share = known.sum(axis=0)
    left = (np.square(rows - predicted) * known).sum(axis=0) + 1 / effective_rows
    return filled, (1 - share) * left / (share + 1 / effective_rows)
