"""One target's regression, grown a column at a time from the Gram matrix that all targets share."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import compiled
from graphstream.svarm.tracker.regression import COLLINEAR, Regression, dot
from graphstream.typing import Array

# The curves of a series with few values are nearly dependent, and a run of them magnifies rounding errors.
_CURVE_MARGIN = 100.0
_FLOOR = 1e-5  # the share of a target's variance that always counts as noise


class Work(NamedTuple):
    """One target's regression so far."""

    rows: Array  # (most, columns) the chosen columns' rows of the Gram matrix
    basis: Array  # (most, columns) the same, orthonormalised in turn
    blocks: Array  # (functions + 1, functions + 1, terms) what is left of each term's products, the target last
    factors: Array  # the blocks, factored as L·D·Lᵀ with 1 / D on the diagonal
    sizes: Array  # (functions, terms) what a column's sum of squares counts as, in the test for collinearity
    chosen: Array  # (most,) columns
    filled: Array  # (1,) how many are chosen


@compiled
def masked_rows(regression: Regression, j: int) -> tuple[float, Array]:
    """The target's own Gram matrix is `keep` · gram ± patch · patchᵀ: less the rows it lacks, or just those it has."""
    usable, root = regression.usable[j], regression.root
    lacking = 0
    for t in range(len(root)):
        lacking += (root[t] > 0) & ~usable[t]
    subtract = 2 * lacking < len(root)
    rows, count = np.empty(len(root), np.int64), 0
    for t in range(len(root) if lacking else 0):
        if root[t] > 0 and usable[t] != subtract:
            rows[count] = t
            count += 1
    patch = np.empty((len(regression.gram), count), np.float32)
    for c in range(len(patch) if count else 0):
        for m in range(count):
            patch[c, m] = regression.flat[regression.offsets[c] + rows[m]] * root[rows[m]]
    return 1.0 if subtract or not lacking else 0.0, patch


@compiled
def _read_row(gram: Array, keep: float, patch: Array, column: int, out: Array) -> None:
    row = gram[column]
    for c in range(len(out)):
        out[c] = keep * row[c]
    for c in range(len(out) if patch.shape[1] else 0):
        out[c] += (1 - 2 * keep) * dot(patch[column], patch[c])


@compiled
def start(
    regression: Regression,
    j: int,
    shared: Array,
    keep: float,
    patch: Array,
    orders: Array,
    work: Work,
) -> None:
    """Begin again, with the constant and the terms in `orders`, own lags first."""
    terms, functions, blocks = regression.terms, regression.functions, work.blocks
    row = work.rows[0]
    _read_row(regression.gram, keep, patch, regression.first_target + j, row)
    for d in range(functions):
        for e in range(d + 1):
            for g in range(terms):
                blocks[d, e, g] = keep * shared[d, e, g]
            for g in range(terms if patch.shape[1] else 0):
                blocks[d, e, g] += (1 - 2 * keep) * dot(patch[d * terms + g], patch[e * terms + g])
        for g in range(terms):
            blocks[functions, d, g] = row[d * terms + g]
            size = max(blocks[d, d, g], keep * shared[d, d, g], 1e-3 * regression.gram[-1, -1])
            work.sizes[d, g] = size * (_CURVE_MARGIN if d else 1.0)
    blocks[functions, functions, 0] = row[regression.first_target + j]
    work.filled[0] = 0
    enter(regression, j, keep, patch, len(row) - 1, work)
    for own in (True, False):
        for g in range(terms):
            for d in range(orders[g] if (g % len(regression.usable) == j) == own else 0):
                enter(regression, j, keep, patch, d * terms + g, work)


@compiled
def enter(
    regression: Regression, j: int, keep: float, patch: Array, column: int, work: Work
) -> None:
    """Add a column, and take what it explains out of every term and the target."""
    terms, functions, blocks, count = (
        regression.terms,
        regression.functions,
        work.blocks,
        work.filled[0],
    )
    d, g = column // terms, column % terms
    if count == len(work.chosen) or (count and blocks[d, d, g] <= COLLINEAR * work.sizes[d, g]):
        return
    row, fresh = work.rows[count], work.basis[count]
    _read_row(regression.gram, keep, patch, column, row)
    for c in range(len(row)):
        fresh[c] = row[c]
    for k in range(count):
        earlier, overlap = work.basis[k], work.basis[k, column]
        for c in range(len(row)):
            fresh[c] -= overlap * earlier[c]
    scale = 1 / np.sqrt(fresh[column])
    for c in range(len(row)):
        fresh[c] *= scale
    explained = fresh[regression.first_target + j]
    for d in range(functions):
        left = fresh[d * terms : (d + 1) * terms]
        for e in range(d + 1):
            right, block = fresh[e * terms : (e + 1) * terms], blocks[d, e]
            for g in range(terms):
                block[g] -= left[g] * right[g]
        for g in range(terms):
            blocks[functions, d, g] -= explained * left[g]
    blocks[functions, functions, 0] -= explained**2
    work.chosen[count] = column
    work.filled[0] += 1


@compiled
def noise_of(regression: Regression, j: int, work: Work) -> float:
    """The residual sum of squares for each degree of freedom."""
    target = regression.first_target + j
    left = max(work.blocks[-1, -1, 0], _FLOOR * regression.gram[target, target], 1e-30)
    return left / max(regression.counts[j] - work.filled[0], 1.0)


@compiled
def factor(work: Work) -> None:
    """Split what is left of every term into orthogonal parts, all terms at once."""
    blocks, factors = work.blocks, work.factors
    functions, terms = work.sizes.shape
    for d in range(functions + 1):
        for e in range(min(d + 1, functions)):
            entry, block = factors[d, e], blocks[d, e]
            for g in range(terms):
                entry[g] = block[g]
            for f in range(e):
                left, right, inverse = factors[d, f], factors[e, f], factors[f, f]
                for g in range(terms):
                    entry[g] -= left[g] * right[g] * inverse[g]
            for g in range(terms if d == e else 0):
                entry[g] = 1 / entry[g] if entry[g] > COLLINEAR * work.sizes[d, g] else 0.0


@compiled
def places_of(work: Work, term: int, terms: int) -> Array:
    """Where a term's columns stand among the chosen ones, followed by the target's place."""
    places, count = np.empty(work.filled[0] + 1, np.int64), 0
    for a in range(1, work.filled[0] + 1):
        if a == work.filled[0] or work.chosen[a] % terms == term:
            places[count] = a
            count += 1
    return places[:count]
