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
    strengths = np.abs(correlation[np.triu(np.ones((count, count), bool), 1)])
    if not (strengths > bar / 2).any():
        return np.zeros((0, count), np.float32)
    from scipy.cluster import hierarchy  # slow to import, and unrelated series never need it

    tree = hierarchy.linkage(np.sqrt(2 * np.maximum(1 - strengths, 0)), "ward")
    members = [[series] for series in range(count)]
    for left, right in tree[:, :2].astype(int).tolist():
        members.append(members[left] + members[right])

    groups = []
    waiting = [len(members) - 1]
    while waiting:
        cluster = waiting.pop()
        if cluster < count:
            continue
        left, right, height, _ = tree[cluster - count]
        loadings = _coherent(correlation, members[cluster], bar)
        if height**2 / 2 > _CONTRAST:
            waiting += [int(right), int(left)]
            if not _halves_agree(correlation, loadings, members[int(left)], bar):
                continue
        if np.count_nonzero(loadings) > 1:
            groups.append(loadings)
    return np.array(groups, np.float32).reshape(-1, count)


def _coherent(correlation: Array, members: list[int], bar: float) -> Array:
    """The loadings of those members that follow the mean of the others."""
    members = sorted(members)
    among = correlation[np.ix_(members, members)]
    centre = np.abs(among).sum(1).argmax()
    signs = np.where(among[centre] < 0, -1.0, 1.0)
    signs *= -1 if signs.sum() < 0 else 1  # most members load positively
    with_others = signs * (among @ signs) - 1
    variance_of_others = signs @ among @ signs - 2 * with_others - 1
    follows = with_others > bar * np.sqrt(np.maximum(variance_of_others, 1))
    loadings = np.zeros(len(correlation))
    loadings[members] = signs * follows
    return loadings


def _halves_agree(correlation: Array, loadings: Array, half: list[int], bar: float) -> bool:
    """Whether the means of a cluster's two halves move together."""
    halves = np.zeros((2, len(loadings)), correlation.dtype)
    halves[0, half] = loadings[half]
    halves[1] = loadings - halves[0]
    products = halves @ correlation @ halves.T
    return bool(products[0, 1] > bar * np.sqrt(max(products[0, 0] * products[1, 1], 0)))
