"""The true cells of a sparse mask."""

import numpy as np

from graphstream.typing import Array


def cells_of(mask: Array) -> tuple[Array, Array]:
    """The rows and the columns that ``np.nonzero`` gives, which is quick in one dimension alone.

    >>> [positions.tolist() for positions in cells_of(np.eye(2, dtype=bool)[::-1])]
    [[0, 1], [1, 0]]
    """
    return np.divmod(np.flatnonzero(mask), max(mask.shape[1], 1))
