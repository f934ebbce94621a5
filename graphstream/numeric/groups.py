"""Sets of series that move together, from their correlations."""

import numpy as np

from graphstream.typing import Array

# A cluster is split while the contrast between its halves has this many times the variance of one
# series. Under a single common factor, or none, no contrast has much more than 1.
_CONTRAST = 1.5
_COHERENCE = 0.3  # the correlation with the rest of a group that makes a member
_STANDARD_ERRORS = 4.5  # and on few rows: clustering finds chance correlations of nearly this size


def find_groups(correlation: Array, rows: float) -> Array:
    """The (groups, series) loadings: 1 for a member, −1 for one that moves against the rest, or 0.

    Groups are the clusters of Ward's tree that hold together. Two are disjoint, or the later one
    lies inside the earlier one but for a few loose members.

    >>> correlation = np.eye(5)
    >>> correlation[:3, :3] = [[1, 0.9, -0.9], [0.9, 1, -0.9], [-0.9, -0.9, 1]]
    >>> find_groups(correlation, rows=500).astype(int).tolist()
    [[1, 1, -1, 0, 0]]
    """
    count = len(correlation)
    bar = max(_COHERENCE, _STANDARD_ERRORS / np.sqrt(max(rows, 1)))
    strengths = np.abs(correlation[~np.tri(count, dtype=bool)])
    if not (strengths > bar / 2).any():
        return np.zeros((0, count), np.float32)
    from scipy.cluster import hierarchy  # slow to import, and unrelated series never need it

    tree = hierarchy.linkage(np.sqrt(2 * np.maximum(1 - strengths, 0)), "ward")
    leaves = [[series] for series in range(count)]
    for left, right in tree[:, :2].astype(int).tolist():
        leaves.append(leaves[left] + leaves[right])
    order = np.array(leaves[-1])  # in which every cluster is a range
    ordered = correlation[order][:, order].astype(np.float32, order="C")

    groups = []
    waiting = [(len(leaves) - 1, 0)]
    while waiting:
        cluster, start = waiting.pop()
        if cluster < count:
            continue
        left, right, height, _ = tree[cluster - count]
        members = slice(start, start + len(leaves[cluster]))
        among = ordered[members, members]
        signs = _coherent(among, bar)
        if height**2 / 2 > _CONTRAST:
            half = len(leaves[int(left)])
            waiting += [(int(right), start + half), (int(left), start)]
            if not _halves_agree(among, signs, half, bar):
                continue
        if np.count_nonzero(signs) > 1:
            groups.append(np.zeros(count))
            groups[-1][order[members]] = signs
    return np.array(groups, np.float32).reshape(-1, count)


def _coherent(among: Array, bar: float) -> Array:
    """The loadings of those members of a cluster that follow the mean of the others."""
    centre = (np.abs(among) @ np.ones(len(among), np.float32)).argmax()
    signs = np.copysign(np.float32(1), among[centre])
    signs *= -1 if signs.sum() < 0 else 1  # most members load positively
    with_all = among @ signs
    with_others = signs * with_all - 1
    variance_of_others = signs @ with_all - 2 * with_others - 1
    loadings: Array = signs * (with_others > bar * np.sqrt(np.maximum(variance_of_others, 1)))
    return loadings


def _halves_agree(among: Array, loadings: Array, half: int, bar: float) -> bool:
    """Whether the mean of a cluster's first `half` members moves with that of the rest."""
    first = loadings[:half]
    second = loadings[half:]
    covariance = first @ among[:half, half:] @ second
    variances = (first @ among[:half, :half] @ first) * (second @ among[half:, half:] @ second)
    return bool(covariance > bar * np.sqrt(max(variances, 0)))
