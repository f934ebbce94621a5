"""Decompositions of a VAR's forecast error variance, after Diebold and Yilmaz (2009, 2012).

Coefficients are (lag, source, target), and the covariance is that of the residuals.
"""

from typing import NamedTuple

import numpy as np

from graphstream.typing import Array

USUAL_HORIZON = 10  # that of both papers
LONGEST_HORIZON = 10_000
_JITTER = 1e-13  # lets the correlation of twins be factored
_HUGE = 1e20  # an explosive model's responses are scaled back here, long before they overflow


class Table(NamedTuple):
    """(source, target) matrices."""

    shares: Array  # in percent; each column sums to 100
    signs: Array  # of the responses, summed over the horizon


class _Responses(NamedTuple):
    """(shock, target) sums over the horizon."""

    squares: Array
    sums: Array


def generalized(
    coefficients: Array, covariance: Array, horizon: int, exogenous: Array | None = None
) -> Table:
    """The decomposition that needs no order: each shock moves the others as their correlation says.

    The series that are `exogenous` move first, and the others' shocks are what those leave.

    Examples
    --------
    >>> generalized(np.zeros((1, 2, 2)), np.array([[1, 0.5], [0.5, 1]]), 10).shares.tolist()
    [[80.0, 20.0], [20.0, 80.0]]
    """
    coefficients, correlation = _standardized(coefficients, covariance)
    if exogenous is None or not exogenous.any():
        return _table(_respond(coefficients, correlation, horizon))

    root = _ordered_impacts(correlation, np.argsort(~exogenous, kind="stable"))
    left = root[~exogenous].T @ root[~exogenous]
    impacts = correlation.copy()
    impacts[~exogenous] = _ratio(left, np.sqrt(left.diagonal())[:, None])[~exogenous]
    both = _respond(coefficients, np.concatenate([impacts, root]), horizon)
    squares, exact = np.split(both.squares, 2)
    # Correlated shocks count some variance twice, so each kind is scaled to what it truly explains.
    for kind in (exogenous, ~exogenous):
        squares[kind] *= _ratio(exact[kind].sum(axis=0), squares[kind].sum(axis=0))
    squares[:, exogenous] = 0
    return _table(_Responses(squares, both.sums[: len(squares)]))


def ordered(coefficients: Array, covariance: Array, horizon: int, order: Array) -> Table:
    """The Cholesky decomposition: within a row, a series moves only those after it in `order`."""
    coefficients, correlation = _standardized(coefficients, covariance)
    return _table(_respond(coefficients, _ordered_impacts(correlation, order), horizon))


def _standardized(coefficients: Array, covariance: Array) -> tuple[Array, Array]:
    """The model in units of each residual's deviation, in which nothing overflows."""
    spread = np.sqrt(covariance.diagonal())
    spread[spread == 0] = 1
    return coefficients * (spread[:, None] / spread), covariance / spread / spread[:, None]


def _ordered_impacts(correlation: Array, order: Array) -> Array:
    """The effect of each orthogonal shock (row) on each series (column) of the same row."""
    cells = np.ix_(order, order)
    impacts = np.zeros(correlation.shape)
    jitter = _JITTER * len(order) * np.eye(len(order))
    impacts[cells] = np.linalg.cholesky(correlation[cells] + jitter, upper=True)
    return impacts * (correlation.diagonal() > 0)[:, None]


def _respond(coefficients: Array, impacts: Array, horizon: int) -> _Responses:
    """Follow each shock's impact through the lags."""
    lags, nodes, _ = coefficients.shape
    slopes = coefficients.reshape(lags * nodes, nodes)
    recent = np.zeros((len(impacts), lags * nodes))  # the responses side by side, the latest first
    latest = impacts
    squares = np.square(impacts)
    sums = impacts.copy()
    for _ in range(horizon - 1):
        recent = np.concatenate([latest, recent[:, : (lags - 1) * nodes]], axis=1)
        latest = recent @ slopes
        peak = np.abs(latest).max(initial=0)
        if peak > _HUGE:
            for sizes in (recent, latest, sums, squares, squares):  # the squares take it twice
                sizes /= peak
        squares += latest * latest
        sums += latest
    return _Responses(squares, sums)


def _table(responses: _Responses) -> Table:
    squares = responses.squares
    totals = squares.sum(axis=0)
    unmoved = np.flatnonzero(totals == 0)  # such as a constant: it owes nothing to the others
    squares[unmoved, unmoved] = totals[unmoved] = 1
    return Table(100 * squares / totals, np.sign(responses.sums).astype(np.int8))


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, np.inf)
