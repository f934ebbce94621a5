"""Many regressions that share their regressors, and the linear algebra on their small matrices."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric import cores
from graphstream.numeric.compiled import compiled
from graphstream.typing import Array

COLLINEAR = 2e-5  # a column with less than this share of its variance left is rounding noise


class Regression(NamedTuple):
    """Each node's present value on terms, where a term is the functions of one source at one lag.

    Function d of term g is column ``d * terms + g``, and the source of term g is node ``g % nodes``.
    Node j's own value is column ``first_target + j``, and the last column is the constant.
    """

    gram: Array  # (columns, columns) weighted cross-products
    flat: Array  # column c is flat[offsets[c] : offsets[c] + rows]
    offsets: Array
    root: Array  # (rows,) square roots of the weights
    usable: Array  # (nodes, rows) whether a row counts for a target
    counts: Array  # (nodes,) the effective number of rows of each target
    terms: int
    functions: int
    first_target: int


@compiled
def gather(flat: Array, offsets: Array, root: Array) -> Array:
    """The (columns, rows) weighted values."""
    out = np.empty((len(offsets), len(root)), np.float32)
    for c in range(len(offsets)):
        column = flat[offsets[c] : offsets[c] + len(root)]
        for t in range(len(root)):
            out[c, t] = column[t] * root[t]
    return out


@compiled
def combine(columns: Array, weights: Array, out: Array) -> None:
    """out = weights @ columns, skipping the weights that are zero."""
    used = [c for c in range(len(weights)) if weights[c] != 0]
    for t in range(len(out)):
        out[t] = 0
    for at in range(0, len(used), 4):  # four at a time, to read and write `out` less often
        a, b, c, d = (
            used[at],
            used[min(at + 1, len(used) - 1)],
            used[min(at + 2, len(used) - 1)],
            used[min(at + 3, len(used) - 1)],
        )
        wa, wb = np.float32(weights[a]), np.float32(weights[b] * (b != a))
        wc, wd = np.float32(weights[c] * (c != b)), np.float32(weights[d] * (d != c))
        first, second, third, fourth = columns[a], columns[b], columns[c], columns[d]
        for t in range(len(out)):
            out[t] += wa * first[t] + wb * second[t] + wc * third[t] + wd * fourth[t]


@compiled
def dot(a: Array, b: Array) -> float:
    """The inner product of two float32 series."""
    total = np.float32(0)
    for t in range(len(a)):
        total += a[t] * b[t]
    return float(total)


@compiled
def predict(flat: Array, offsets: Array, columns: Array, coefficients: Array, rows: int) -> Array:
    """(nodes, rows) sums of coefficients times columns. A row of `columns` is padded with −1."""
    out = np.zeros((len(columns), rows), np.float32)
    for j in range(len(columns)):
        total = out[j]
        for k in range(columns.shape[1]):
            weight = np.float32(coefficients[j, k])
            if columns[j, k] >= 0 and weight != 0:
                column = flat[offsets[columns[j, k]] :]
                for t in range(rows):
                    total[t] += weight * column[t]
    return out


def mirror(gram: Array) -> None:
    """Copy the upper triangle into the lower."""
    cores.share(lambda first, last: _mirror(gram, first, last), len(gram))


@compiled
def _mirror(gram: Array, first: int, last: int) -> None:
    """Bands of 16 rows are dealt out from both ends, so that equal ranges hold equal work."""
    size, bands = len(gram), -(-len(gram) // 16)
    for turn in range(first * bands // size, last * bands // size):
        top = 16 * (turn // 2 if turn % 2 else bands - 1 - turn // 2)
        for b in range(min(top + 16, size)):
            for a in range(max(top, b + 1), min(top + 16, size)):
                gram[a, b] = gram[b, a]


@compiled
def sweep(matrix: Array, k: int) -> None:
    """Bring column k of a cross-product matrix into the regression, or take it out again.

    With the set A swept, [A, A] is minus the inverse, [A, y] holds the coefficients of y,
    and [x, y] is the covariance that A leaves unexplained.
    """
    pivot, row = matrix[k, k], matrix[k]
    for a in range(len(row)):
        factor, line = row[a] / pivot, matrix[a]
        for b in range(len(row) if a != k else 0):
            line[b] -= factor * row[b]
    for a in range(len(row)):
        row[a] /= abs(pivot)
        matrix[a, k] = row[a]
    matrix[k, k] = -1 / pivot


@compiled
def sweep_in(matrix: Array, wanted: Array, sizes: Array, swept: Array) -> None:
    """Sweep each wanted column that is not yet in and is not collinear. `sizes` is the original diagonal."""
    for k in range(len(wanted)):
        if wanted[k] and not swept[k] and matrix[k, k] > COLLINEAR * sizes[k]:
            sweep(matrix, k)
            swept[k] = True


@compiled
def submatrix(matrix: Array, index: Array) -> Array:
    """The rows and columns in `index`, as float64."""
    out = np.empty((len(index), len(index)))
    for a in range(len(index)):
        for b in range(len(index)):
            out[a, b] = matrix[index[a], index[b]]
    return out


@compiled
def diagonal(matrix: Array) -> Array:
    """A copy of the diagonal."""
    out = np.empty(len(matrix))
    for a in range(len(matrix)):
        out[a] = matrix[a, a]
    return out
