"""The share of each series' innovations that the other series explain, now or a little earlier."""

import itertools
import math

import numpy as np

from graphstream.numeric import cores, lapack
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

WINDOW = 384
"""The rows that are fitted."""

_FIT_HALF_LIFE = 75  # rows: short enough for the fit to follow a crisis
_JUDGED = 128  # the latest rows, on which the fit is judged,
_JUDGED_HALF_LIFE = 21  # with a month of days counting for half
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
    present, restoring = _weighted(innovations)
    # The weights halve steadily, so the fit is as sure as one of this many rows of equal weight.
    fading = math.log(2) / _FIT_HALF_LIFE
    effective_rows = 2 / fading * math.tanh(fading * len(present) / 2)

    squares = np.einsum("ij,ij->j", present, present)
    predictors = [present]
    earlier = present
    for _ in range(_LAGS):
        earlier = _shifted(earlier, gaps)
        leads = _leads(earlier.T @ present, squares, effective_rows)
        if len(leads):
            predictors.append(earlier[:, leads])
    design = np.hstack(predictors) if len(predictors) > 1 else present

    gram = design.T @ design
    _add_ridge(gram, _RIDGE * len(gram) / effective_rows + _LEAST_RIDGE)
    lapack.factorise(gram)
    lapack.invert_triangle(gram)
    precision = gram @ gram.T
    judged = design[-_JUDGED:]
    return _judge(innovations[-_JUDGED:], judged, judged @ precision, precision, restoring)


@compiled
def _weighted(innovations: Array) -> tuple[Array, Array]:
    """The rows as they are fitted, with 0 for missing values, and the factors that restore them."""
    rows, nodes = innovations.shape
    fitted = np.empty((rows, nodes), np.float32)
    restoring = np.empty(rows)
    root_weight = 1.0
    for row in range(rows - 1, -1, -1):
        squares = np.float32(0)
        count = 0
        for node in range(nodes):
            value = innovations[row, node]
            fitted[row, node] = 0 if math.isnan(value) else value
            squares += fitted[row, node] ** 2
            count += 0 if math.isnan(value) else 1
        size = math.sqrt(squares / max(count, 1))
        factor = root_weight / max(size / _LARGEST, 1.0)
        for node in range(nodes):
            fitted[row, node] *= np.float32(factor)
        restoring[row] = 1 / factor
        root_weight *= 0.5 ** (0.5 / _FIT_HALF_LIFE)
    return fitted, restoring[-_JUDGED:]


def _shifted(rows: Array, gaps: Array) -> Array:
    """In each row's place the one before it, or zeros after a gap."""
    earlier = np.empty_like(rows)
    earlier[0] = 0
    earlier[1:] = rows[:-1]
    earlier[gaps] = 0
    return earlier


@compiled
def _leads(products: Array, squares: Array, effective_rows: float) -> Array:
    """The series whose earlier values clearly lead another. A series' own past does not count."""
    leading = np.empty(len(squares), np.int64)
    count = 0
    for source in range(len(squares)):
        bar = _LEADS**2 * squares[source] / effective_rows
        for target in range(len(squares)):
            if target != source and products[source, target] ** 2 > bar * squares[target]:
                leading[count] = source
                count += 1
                break
    return leading[:count]


@compiled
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


@compiled
def _judge(
    innovations: Array, design: Array, solved: Array, precision: Array, restoring: Array
) -> Array:
    """One less each series' squared errors over its squared values.

    With P the inverse of the Gram matrix, a = P z and h = z·a, the error of series i in the fit
    without row z is aᵢ / (Pᵢᵢ (1 − h) + aᵢ²), by the Sherman-Morrison formula.

    The ridge and missing values both shrink the predictions. A gain for each series undoes that,
    and it too is fitted without the row that it is used on.
    """
    rows, nodes = innovations.shape
    actual = np.zeros((rows, nodes))
    predicted = np.zeros((rows, nodes))
    count = np.zeros(nodes)
    products = np.zeros(nodes)
    squares = np.zeros(nodes)
    for row in range(rows):
        leverage = 0.0
        for column in range(design.shape[1]):
            leverage += design[row, column] * solved[row, column]
        for node in range(nodes):
            if not math.isnan(innovations[row, node]):
                own = solved[row, node]
                error = own / (precision[node, node] * (1 - leverage) + own * own)
                actual[row, node] = restoring[row] * design[row, node]
                predicted[row, node] = actual[row, node] - restoring[row] * error
                count[node] += 1
                products[node] += predicted[row, node] * actual[row, node]
                squares[node] += predicted[row, node] ** 2

    fading = 0.5 ** (1 / _JUDGED_HALF_LIFE)
    errors = np.zeros(nodes)
    totals = np.zeros(nodes)
    for row in range(rows):
        for node in range(nodes):
            value = actual[row, node]
            guess = predicted[row, node]
            others = squares[node] - guess * guess
            gain = (products[node] - guess * value) / others if others > 0 else 0.0
            gain = min(max(gain, 0.0), _MOST_GAIN)
            errors[node] = fading * errors[node] + (value - gain * guess) ** 2
            totals[node] = fading * totals[node] + value * value

    explained = np.full(nodes, np.nan)
    for node in range(nodes):
        if count[node] >= _FEWEST_VALUES and totals[node] > 0:
            explained[node] = max(1 - errors[node] / totals[node], 0.0)
    return explained
