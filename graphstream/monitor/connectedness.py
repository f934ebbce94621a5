"""The share of each series' innovations that the other series explain, now or a little earlier."""

import itertools
import math

import numpy as np

from graphstream.numeric import cores, lapack
from graphstream.numeric.compiled import in_place
from graphstream.typing import Array

WINDOW = 384
"""The rows that are fitted."""

_FIT_HALF_LIFE = 75  # rows: short enough for the fit to follow a crisis
_JUDGED = 128  # the latest rows, on which the fit is judged,
_JUDGED_FADING = 0.5 ** (1 / 21)  # with a month of days counting for half
_FEWEST_VALUES = 40  # among those, for a series to have a share: with fewer it is mostly noise
_PANEL = 128  # series that are fitted together, so that the cost is linear in their number
_LAGS = 2
_LEADS = 4.5  # the t-statistic from which an earlier value joins the predictors
_LARGEST = 2.0  # the root mean square to which a row is shrunk, so that no one day decides the fit
_RIDGE = 2.0  # times the predictors over the rows
_LEAST_RIDGE = 0.02  # keeps twins, such as two share classes, from making the fit singular
_TINY = 1e-20  # keeps the fit defined where no series has a value
_MOST_GAIN = 4.0  # by which predictions that were shrunk too far are scaled up again


def shares(innovations: Array, gaps: Array) -> Array:
    """For each series, from 0 to 1, or NaN while it has too few values.

    A ridge regression predicts each series from the others' innovations in the same row, and from
    those of earlier rows that clearly lead some series. Each row is predicted by the fit that
    leaves it out, so series that are unrelated get 0 however many they are.

    Parameters
    ----------
    innovations
        The latest rows, in single precision, with NaN for missing values.
    gaps
        For each row, whether a gap comes before it.

    Examples
    --------
    >>> a, b, c = np.random.default_rng(0).standard_normal((3, 500), np.float32)
    >>> shares(np.column_stack([a, a, c]), np.zeros(500, bool)).round(1)
    array([1., 1., 0.])
    """
    rows, nodes = innovations.shape
    if rows < _FEWEST_VALUES or not nodes:
        return np.full(nodes, np.nan)
    panels = math.ceil(nodes / _PANEL)
    bounds = [nodes * panel // panels for panel in range(panels + 1)]
    with cores.spread(rows * min(nodes, _PANEL) ** 2):
        parts = [
            _panel_shares(np.ascontiguousarray(innovations[:, start:stop]), gaps)
            for start, stop in itertools.pairwise(bounds)
        ]
    return np.concatenate(parts)


def _panel_shares(innovations: Array, gaps: Array) -> Array:
    present = np.empty_like(innovations)
    restoring = np.empty(len(present))
    _weigh(innovations, present, restoring)
    # The weights halve steadily, so the fit is as sure as one of this many rows of equal weight.
    fading = math.log(2) / _FIT_HALF_LIFE
    effective_rows = 2 / fading * math.tanh(fading * len(present) / 2)

    squares = np.einsum("ij,ij->j", present, present)
    predictors = [present]
    earlier = present
    for _ in range(_LAGS):
        earlier = _shifted(earlier, gaps)
        leads = np.zeros(len(squares), bool)
        _mark_leads(earlier.T @ present, squares, effective_rows, leads)
        if leads.any():
            predictors.append(earlier[:, leads])
    design = np.hstack(predictors) if len(predictors) > 1 else present

    gram = design.T @ design
    _add_ridge(gram, _RIDGE * len(gram) / effective_rows + _LEAST_RIDGE)
    lapack.factorise(gram)
    lapack.invert_triangle(gram)
    precision = gram @ gram.T
    judged = design[-_JUDGED:]
    latest = innovations[-_JUDGED:]
    actual, predicted = np.zeros((2, *latest.shape))
    solved = judged @ precision
    _leave_out(latest, judged, solved, precision, restoring[-_JUDGED:], actual, predicted)
    counts, products, squares, errors, totals = np.zeros((5, len(squares)))
    _judge(latest, actual, predicted, counts, products, squares, errors, totals)
    totals[(counts < _FEWEST_VALUES) | (totals == 0)] = np.nan
    return np.maximum(1 - errors / totals, 0)


@in_place
def _weigh(innovations: Array, fitted: Array, restoring: Array) -> None:
    """Write the rows as they are fitted, with 0 if missing, and the factors that restore them."""
    rows, nodes = innovations.shape
    root_weight = 0.5 ** ((rows - 1) / 2 / _FIT_HALF_LIFE)  # it rises to 1 at the last row
    for row in range(rows):
        squares = np.float32(0)
        count = 0
        for node in range(nodes):
            is_missing = math.isnan(innovations[row, node])
            value = np.float32(0) if is_missing else innovations[row, node]
            fitted[row, node] = value
            squares += value * value
            count += 0 if is_missing else 1
        size = math.sqrt(squares / max(count, 1))
        factor = root_weight / max(size / _LARGEST, 1.0)
        for node in range(nodes):
            fitted[row, node] *= np.float32(factor)
        restoring[row] = 1 / factor
        root_weight *= 2 ** (0.5 / _FIT_HALF_LIFE)


def _shifted(rows: Array, gaps: Array) -> Array:
    """In each row's place the one before it, or zeros after a gap."""
    earlier = np.empty_like(rows)
    earlier[0] = 0
    earlier[1:] = rows[:-1]
    earlier[gaps] = 0
    return earlier


@in_place
def _mark_leads(products: Array, squares: Array, effective_rows: float, leads: Array) -> None:
    """Mark the series whose earlier values clearly lead another. Their own pasts do not count."""
    for source in range(len(squares)):
        bar = _LEADS * _LEADS * squares[source] / effective_rows
        for target in range(len(squares)):
            product = products[source, target]
            if product * product > bar * squares[target] and target != source:
                leads[source] = True


@in_place
def _add_ridge(gram: Array, ridge: float) -> None:
    """Add the ridge, and clear the lower triangle, which the factor leaves as it is.

    A series with few values gets the penalty of an average one, so its slopes stay small.
    """
    mean = 0.0
    for column in range(len(gram)):
        mean += gram[column, column] / len(gram)
    for column in range(len(gram)):
        gram[column, column] += ridge * max(gram[column, column], mean) + _TINY
        for earlier in range(column):
            gram[column, earlier] = 0


@in_place
def _leave_out(
    innovations: Array,
    design: Array,
    solved: Array,
    precision: Array,
    restoring: Array,
    actual: Array,
    predicted: Array,
) -> None:
    """Write each known value, and its prediction by the fit without its row.

    With P the inverse of the Gram matrix, a = P z and h = z·a, the error of series i in the fit
    without row z is aᵢ / (Pᵢᵢ (1 − h) + aᵢ²), by the Sherman-Morrison formula.
    """
    rows, nodes = innovations.shape
    for row in range(rows):
        leverage = 0.0
        for column in range(design.shape[1]):
            leverage += design[row, column] * solved[row, column]
        for node in range(nodes):
            if not math.isnan(innovations[row, node]):
                own = solved[row, node]
                error = own / (precision[node, node] * (1 - leverage) + own * own)
                actual[row, node] = restoring[row] * design[row, node]
                predicted[row, node] = restoring[row] * (design[row, node] - error)


@in_place
def _judge(
    innovations: Array,
    actual: Array,
    predicted: Array,
    counts: Array,
    products: Array,
    squares: Array,
    errors: Array,
    totals: Array,
) -> None:
    """Count each series' values, and write the fading sums of its squared errors and values.

    The ridge and missing values both shrink the predictions. A gain for each series undoes that,
    and it too is fitted without the row that it is used on.
    """
    for row in range(len(actual)):
        for node in range(len(errors)):
            counts[node] += 0.0 if math.isnan(innovations[row, node]) else 1.0
            products[node] += predicted[row, node] * actual[row, node]
            squares[node] += predicted[row, node] * predicted[row, node]
    for row in range(len(actual)):
        for node in range(len(errors)):
            value = actual[row, node]
            guess = predicted[row, node]
            others = squares[node] - guess * guess
            gain = (products[node] - guess * value) / others if others > 0 else 0.0
            error = value - min(max(gain, 0.0), _MOST_GAIN) * guess
            errors[node] = _JUDGED_FADING * errors[node] + error * error
            totals[node] = _JUDGED_FADING * totals[node] + value * value
