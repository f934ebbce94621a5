"""The test of a pair at lag 0: the correlation of what their other peers leave of the two."""

from typing import NamedTuple

import numpy as np

from graphstream.numeric.compiled import in_place
from graphstream.svarm.tracker.instantaneous.peers import Peers
from graphstream.svarm.tracker.settings import (
    FEWEST_COMPLETE,
    FEWEST_ROWS,
    NEGLIGIBLE_BIAS,
)
from graphstream.svarm.tracker.stepwise.vectors import (
    centre,
    clip_to_shocks,
    copy_into,
    count_positive,
    dot,
)
from graphstream.typing import Array


class Pairs(NamedTuple):
    """The tests of some pairs on the rows themselves."""

    statistics: Array
    correlations: Array
    forward_slopes: Array  # of the second node on the first
    backward_slopes: Array


class _Residuals(NamedTuple):
    """What the test of a pair reads of `Peers`. Numba is slow to compile a call with all of it."""

    responses: Array
    left: Array  # what its peers leave of each response
    roots: Array
    counts: Array
    known: Array
    slopes: Array


def test_pairs(peers: Peers, first: Array, second: Array, selected: Array) -> Array:
    """The fields of `Pairs`, a row each. They are zero for a pair that shares too few rows."""
    known_rows = np.count_nonzero(peers.known, axis=1)
    with_holes = np.flatnonzero(known_rows < known_rows.max())
    tested = np.zeros((len(Pairs._fields), len(first)))
    residuals = _Residuals(
        responses=peers.regression.responses,
        left=peers.models.residuals,
        roots=peers.regression.roots,
        counts=peers.regression.counts,
        known=peers.known,
        slopes=peers.slopes,
    )
    scratch = np.empty((3, peers.known.shape[1]), np.float32)
    _write_pairs(residuals, first, second, selected, with_holes, scratch, Pairs(*tested))
    return tested


@in_place
def _write_pairs(
    residuals: _Residuals,
    first: Array,
    second: Array,
    selected: Array,
    with_holes: Array,
    scratch: Array,
    out: Pairs,
) -> None:
    root = scratch[0]
    of_i = scratch[1]
    of_j = scratch[2]
    for at in range(len(first)):
        i = first[at]
        j = second[at]
        share = _shared_rows(residuals, i, j, selected, with_holes, root, of_i)
        count = share * min(residuals.counts[i], residuals.counts[j])
        if count < FEWEST_ROWS:
            continue
        _without_partner(residuals, i, j, root, of_i)
        _without_partner(residuals, j, i, root, of_j)
        cross = dot(of_i, of_j)
        size_i = max(dot(of_i, of_i), 1e-30)
        size_j = max(dot(of_j, of_j), 1e-30)
        out.correlations[at] = cross / np.sqrt(size_i * size_j)
        out.forward_slopes[at] = cross / size_i
        out.backward_slopes[at] = cross / size_j
        out.statistics[at] = _correlation_statistic(of_i, of_j, root, count)


@in_place
def _shared_rows(
    residuals: _Residuals,
    i: int,
    j: int,
    selected: Array,
    with_holes: Array,
    out: Array,
    kept: Array,
) -> float:
    """Write the roots of the weights of a pair's rows. Returns their share of the shorter series.

    Where a common neighbour is missing, the two would seem linked through it, so such rows go too.
    """
    roots = residuals.roots
    shorter = min(count_positive(roots[i]), count_positive(roots[j]))
    for t in range(len(out)):
        out[t] = min(roots[i, t], roots[j, t])
    least = FEWEST_COMPLETE * count_positive(out)
    for k in with_holes:
        if not (selected[i, k] and selected[j, k]):
            continue
        for t in range(len(out)):
            kept[t] = out[t] * residuals.known[k, t]
        before = count_positive(out)
        after = count_positive(kept)
        through = abs(residuals.slopes[i, k] * residuals.slopes[j, k])
        bias = through * (before - after) / np.sqrt(before)
        if bias > NEGLIGIBLE_BIAS and after >= least:
            copy_into(out, kept)
    return count_positive(out) / max(shorter, 1.0)


@in_place
def _without_partner(
    residuals: _Residuals, node: int, partner: int, root: Array, out: Array
) -> None:
    """Write what all but its partner leave of a node's residual, weighted and centred."""
    slope = np.float32(residuals.slopes[node, partner])
    left = residuals.left[node]
    other = residuals.responses[partner]
    for t in range(len(out)):
        out[t] = (left[t] + slope * other[t]) * root[t]
    centre(out, root)


@in_place
def _correlation_statistic(first: Array, second: Array, root: Array, rows: float) -> float:
    """`score_statistics` for two series from which the rest has been taken out already."""
    for series in (first, second):
        clip_to_shocks(series, rows)
        centre(series, root)
    usual = dot(first, first) * dot(second, second) / rows
    total = dot(first, second)
    observed = np.float32(0)
    for t in range(len(root)):
        observed += (first[t] * second[t]) ** 2
    return total**2 / max(float(observed), usual, 1e-30)
