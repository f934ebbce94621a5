"""Series that are combinations of others, such as twins and average-referenced EEG."""

import numpy as np

from graphstream.arrays import Array
from graphstream.svarm.features import REACH
from graphstream.svarm.scaling import standardize
from graphstream.svarm.window import Window

_EXACT = 1e-6  # the share of variance under which a series is a combination of the others
_ROUNDED = 1e-3  # the same, for values that were rounded afterwards


def find_constraints(window: Window) -> tuple[Array, Array]:
    """The (pairs, 2) twins, and whether each node is bound by a wider linear constraint."""
    nodes, steps = _recent_steps(window)
    bound = np.zeros(window.nodes, bool)
    if len(nodes) < 2 or len(steps) < 16:
        return np.zeros((0, 2), int), bound
    products = steps.T @ steps
    sizes = np.sqrt(np.diag(products))
    similarity = products / np.outer(sizes, sizes)
    twins = np.argwhere(np.triu(np.abs(similarity) > 1 - _EXACT / 2, 1))
    single = np.setdiff1d(np.arange(len(nodes)), twins[:, 1])
    if 2 < len(single) < len(steps) - 8:
        bound[nodes[single]] = _bound(similarity[np.ix_(single, single)], len(steps))
    return nodes[twins], bound


def _recent_steps(window: Window) -> tuple[Array, Array]:
    """The nodes that are nearly always known and that move, and their latest changes on complete rows."""
    values = window.values[max(window.lags, window.stop - 2 * window.nodes - 200) : window.stop]
    steps = np.diff(standardize(values, window.scales[0], window.scales[1]), axis=0)
    known = np.isfinite(steps)
    nodes = np.flatnonzero(known.sum(0) >= max(0.95 * known.any(1).sum(), 8))
    steps = steps[known[:, nodes].all(1)][:, nodes]
    steps /= np.maximum(np.abs(steps).max(1, keepdims=True, initial=0) / REACH, 1)  # a wild row is no constraint
    moving = np.count_nonzero(steps, axis=0) >= 8
    return nodes[moving], steps[:, moving]


def _bound(similarity: Array, rows: int) -> Array:
    """Who is in an exact constraint, or shows the mark of a common reference that has been subtracted.

    Such a reference makes all partial correlations negative, even after rounding or the loss of a few channels.
    """
    spectrum, vectors = np.linalg.eigh(similarity)
    bound = np.square(vectors[:, spectrum < _EXACT]).sum(1) > 1e-3 / len(spectrum)
    members = np.square(vectors[:, 0]) > 0.05 / len(spectrum)
    if members.sum() >= (3 if spectrum[0] < _ROUNDED else 5):
        precision = vectors[members] / np.maximum(spectrum, _EXACT) @ vectors[members].T
        sizes = np.sqrt(np.diag(precision))
        negative = precision / np.outer(sizes, sizes) > 1 / np.sqrt(rows - len(spectrum))
        bound |= members & (negative[np.triu_indices(len(sizes), 1)].mean() > 0.9)
    return bound
