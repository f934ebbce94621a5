"""Series that are exact combinations of others, such as twins and average-referenced EEG."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from graphstream.arrays import Array
from graphstream.svarm.scaling import standardize
from graphstream.svarm.window import Window

_EXACT = 1e-6  # the share of variance under which a series is a combination of the others
_TWIN = 1 - _EXACT / 2


def find_constraints(window: Window) -> tuple[Array, Array]:
    """The (pairs, 2) twins, and whether each node is part of a wider exact linear constraint."""
    values = window.values[max(window.lags, window.stop - 2 * window.nodes - 100) : window.stop]
    values = standardize(values, window.scales[0], window.scales[1])
    known = np.isfinite(values)
    some = known.any(1)
    nodes = np.flatnonzero(known[some].sum(0) >= max(0.98 * some.sum(), 8))
    values = values[np.ix_(known[:, nodes].all(1), nodes)]
    bound = np.zeros(window.nodes, bool)
    if len(nodes) < 2 or len(values) < 16:
        return np.zeros((0, 2), int), bound
    values -= np.median(values[:15], axis=0)
    values /= np.maximum(np.abs(values).max(1, keepdims=True) / 8, 1)  # a wild row must not look like a constraint
    products = values.T @ values
    if len(values) > len(nodes) + 16:
        centred = values - values.mean(0)
        products = centred.T @ centred
    sizes = np.sqrt(np.diag(products))
    moving = sizes > 1e-3
    nodes, similarity = nodes[moving], products[np.ix_(moving, moving)] / np.outer(sizes[moving], sizes[moving])
    twins = np.argwhere(np.triu(np.abs(similarity) > _TWIN, 1))
    single = np.setdiff1d(np.arange(len(nodes)), twins[:, 1])
    if len(values) > len(single) + 16 and len(single) > 2:
        similarity = similarity[np.ix_(single, single)]
        if dpstrf(similarity, tol=_EXACT)[2] < len(single):
            spectrum, vectors = np.linalg.eigh(similarity)
            bound[nodes[single]] = np.square(vectors[:, spectrum < _EXACT]).sum(1) > 1e-3 / len(single)
    return nodes[twins], bound
